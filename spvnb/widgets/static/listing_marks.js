// Marks in the lines of a listing: on every mention of an id, and on a text that was sought.

function markId(root, id, className) {
  for (const link of root.querySelectorAll("a[data-id]")) {
    link.classList.toggle(className, link.dataset.id === String(id));
  }
}

// The text may run over several tokens, so each gets a mark for its own part.
function markText(line, text) {
  const code = line.querySelector(".sv-pane-code");
  if (!code || (line.markedText ?? "") === text) return;
  line.markedText = text;
  for (const mark of code.querySelectorAll("mark")) mark.replaceWith(...mark.childNodes);
  code.normalize();
  if (!text) return;
  const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
  const hits = [...code.textContent.matchAll(pattern)].reverse();
  const walker = document.createTreeWalker(code, NodeFilter.SHOW_TEXT);
  const pieces = [];
  for (let start = 0; walker.nextNode(); start += walker.currentNode.length) {
    pieces.push([walker.currentNode, start]);
  }
  for (const hit of hits) {
    for (const [node, start] of pieces) {
      const from = Math.max(hit.index - start, 0);
      const to = Math.min(hit.index + hit[0].length - start, node.length);
      if (from >= to) continue;
      const range = new Range();
      range.setStart(node, from);
      range.setEnd(node, to);
      range.surroundContents(document.createElement("mark"));
    }
  }
}
