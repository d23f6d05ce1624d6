// The browser's side of graph_pane.py. It follows viewport.js.

const LOWEST_WINDOW = 160;
const TALLEST_WINDOW = 520;
const ZOOM_STEP = 1.25;
const PAN_STEP = 60;
const KEYS = { "+": "in", "=": "in", "-": "out", 0: "fit", 1: "actual", c: "code", r: "reset" };
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const BOXES = "[data-name^=block], [data-name^=stack]";

function partsOf(root) {
  const parts = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(parts.map((part) => [part.dataset.part, part]));
}

class GraphView {
  // `kept` is the view, with the subject and the position that it was last adjusted to.
  constructor(model, el, kept) {
    el.innerHTML = model.get("_frame");
    Object.assign(this, { model, kept, parts: partsOf(el), root: el.querySelector(".sv-graph") });
    const { window: frame, sheet, zoom } = this.parts;
    this.viewport = new Viewport(frame, sheet, kept, () => {
      zoom.textContent = `${Math.max(Math.round(100 * kept.scale), 1)}%`;
    });
    this.root.addEventListener("click", (event) => {
      // The second half of a double click would land on whatever the first has unfolded.
      const isStray = this.viewport.hasDragged || event.detail > 1;
      if (isStray && frame.contains(event.target)) return;
      this.act(event.target.closest("[data-name]")?.dataset.name);
    });
    this.root.addEventListener("keydown", (event) => this.key(event));
    sheet.addEventListener("keyup", ({ key, target }) => {
      if (key === "Tab") this.viewport.reveal(this.boxOf(target));
    });
  }

  act(name) {
    const { viewport, kept } = this;
    if (name === "in") viewport.zoom(ZOOM_STEP);
    else if (name === "out") viewport.zoom(1 / ZOOM_STEP);
    else if (name === "actual") viewport.zoom(1 / kept.scale);
    else if (name === "fit") viewport.fit();
    else if (name) {
      this.clicked = name;
      this.root.ariaBusy = true;
      const { subject } = this.drawing;
      this.model.send({ event: "click", subject, name, central: this.centralBox() });
    }
  }

  centralBox() {
    const { x, y } = this.viewport.middle;
    const distances = [...this.parts.sheet.querySelectorAll(BOXES)].map((target) => {
      const box = this.boxOf(target);
      return [Math.hypot(box.x + box.width / 2 - x, box.y - y), target.dataset.name];
    });
    return distances.sort(([a], [b]) => a - b)[0]?.[1];
  }

  target(name) {
    return this.parts.sheet.querySelector(`[data-name="${name}"]`);
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key, target } = event;
    if (key in ARROWS) this.viewport.pan(...ARROWS[key].map((sign) => sign * PAN_STEP));
    else if (key in KEYS) this.act(KEYS[key]);
    else if (key === "Enter" || key === " ") this.act(target.dataset.name);
    else return;
    event.preventDefault();
  }

  answered(name) {
    if (name !== this.clicked) return;
    this.root.ariaBusy = false;
    this.clicked = null;
  }

  boxOf(target) {
    const { x, y, width, height } = target.getBBox();
    return { x: x + this.drawing.box.x, y: y + this.drawing.box.y, width, height };
  }

  update() {
    const { parts, kept, viewport } = this;
    const [drawing, mark] = [this.model.get("_drawing"), this.model.get("_mark")];
    this.root.hidden = !drawing.html;
    if (!drawing.html) return;
    if (drawing !== this.drawing) this.draw(drawing);
    parts.remark.textContent = mark.note;
    parts.sheet.querySelector(".sv-graph-mark")?.classList.remove("sv-graph-mark");
    const marked = this.target(mark.target);
    marked?.classList.add("sv-graph-mark");

    if (!viewport.width) return; // It is hidden, and is placed once it has a size.
    const isNew = kept.subject !== drawing.subject;
    const first = parts.sheet.querySelector(BOXES);
    if (isNew) viewport.begin(first ? this.boxOf(first) : drawing.box);
    const wasChosenElsewhere = kept.position !== mark.position && this.clicked !== mark.target;
    if (marked && (isNew || wasChosenElsewhere)) viewport.reveal(this.boxOf(marked));
    else viewport.pan(0, 0);
    Object.assign(kept, { subject: drawing.subject, position: mark.position });
  }

  draw(drawing) {
    const { parts, kept } = this;
    const hadFocus = parts.sheet.matches(":focus-within");
    const template = document.createElement("template");
    template.innerHTML = drawing.html;
    for (const [name, part] of Object.entries(partsOf(template.content))) {
      parts[name].replaceChildren(...part.childNodes);
    }
    if (hadFocus) parts.window.focus({ preventScroll: true });
    this.root.querySelector("[data-name=code]").ariaPressed = drawing.code;
    // The window never shrinks around one function, since the notebook would jump.
    const lowest = kept.subject === drawing.subject ? kept.height : LOWEST_WINDOW;
    kept.height = clamp(Math.ceil(drawing.box.height) + 2 * MARGIN + 2, lowest, TALLEST_WINDOW);
    parts.window.style.height = `${kept.height}px`;
    this.drawing = drawing;
    this.viewport.box = drawing.box;
    // A frame's label can be far from the top of its first block, where its stack now is.
    const stack = this.clicked?.startsWith("frame") && this.clicked.replace("frame", "stack");
    if (this.target(stack)) this.viewport.reveal(this.boxOf(this.target(stack)));
  }
}

export default () => {
  // A host may drop the element and make it again. Each view starts as the one before was left.
  let kept = { x: 0, y: 0, scale: 1 };
  return {
    render({ model, el }) {
      kept = { ...kept };
      const view = new GraphView(model, el, kept);
      const update = () => view.update();
      const listeners = {
        "change:_drawing": update,
        "change:_mark": update,
        "msg:custom": ({ answered }) => view.answered(answered),
      };
      for (const entry of Object.entries(listeners)) model.on(...entry);
      const sizes = new ResizeObserver(update);
      sizes.observe(view.parts.window);
      update();
      return () => {
        sizes.disconnect();
        for (const entry of Object.entries(listeners)) model.off(...entry);
      };
    },
  };
};
