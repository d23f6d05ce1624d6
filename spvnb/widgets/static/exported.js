// In a page that nbconvert made, this puts each explorer's still picture in place of its widget.
addEventListener("DOMContentLoaded", () => {
  const tags = (kind) => document.querySelectorAll(`[type$="jupyter.widget-${kind}+json"]`);
  for (const saved of tags("state")) {
    const models = JSON.parse(saved.text).state;
    for (const view of tags("view")) {
      const still = models[JSON.parse(view.text).model_id]?.state.spvnb_still;
      if (still) view.outerHTML = `<div class="jp-RenderedHTMLCommon">${still}</div>`;
    }
  }
});
