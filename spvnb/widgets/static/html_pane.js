// The browser's side of html_pane.py.

const MARGIN = 24; // The pixels that stay visible beyond a mark.

/** The elements that match, under keys that name the same ones after an update. */
function keyed(root, selector, label) {
  const seen = new Map();
  return new Map(
    [...root.querySelectorAll(selector)].map((element) => {
      const name = label(element);
      seen.set(name, (seen.get(name) ?? 0) + 1);
      return [`${seen.get(name)} ${name}`, element];
    }),
  );
}

const folds = (root) =>
  keyed(root, "details", (fold) => fold.querySelector("summary")?.firstChild?.textContent);
const boxes = (root) => keyed(root, "div[class]", (box) => box.classList[0]);
const targets = (root) => keyed(root, "[data-report]", (target) => target.dataset.report);
const keyOf = (elements, wanted) => [...elements].find(([, each]) => each === wanted)?.[0];

/** What scrolls around an element, innermost first. The notebook itself must never move. */
function* scrollers(element, pane) {
  for (let box = element.parentElement; pane.contains(box); box = box.parentElement) {
    if (/auto|scroll/.test(getComputedStyle(box).overflow)) yield box;
  }
}

function reveal(mark, pane) {
  for (let fold = mark.closest("details"); pane.contains(fold); ) {
    fold.open = true;
    fold = fold.parentElement.closest("details");
  }
  for (const box of scrollers(mark, pane)) {
    const inner = mark.getBoundingClientRect();
    const outer = box.getBoundingClientRect();
    if (inner.top < outer.top + MARGIN || inner.bottom > outer.bottom - MARGIN) {
      box.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 2;
    }
    if (inner.width < outer.width && (inner.left < outer.left || inner.right > outer.right)) {
      box.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
    }
  }
}

function pixelAt(image, event) {
  const { left, top, width, height } = image.getBoundingClientRect();
  const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
  const cell = (count, axis) => Math.max(0, Math.min(count - 1, Math.floor(count * shares[axis])));
  return image.dataset.grid.split(" ").map(cell).join(" ");
}

function render({ model, el: pane }) {
  let subject = null;
  let clicked = null;
  let isRevealed = false;
  let isRewound = false;
  pane.classList.add("sv-html-pane");

  // A hidden pane has no geometry, so this is tried again when it gets a size.
  function revealMarks() {
    if (isRevealed || !pane.offsetHeight) return;
    if (!isRewound) pane.scrollTo(0, 0);
    isRevealed = isRewound = true;
    const marks = [...pane.querySelectorAll(model.get("marks"))];
    // Where two marks share a scroller, the first wins.
    for (const mark of marks.reverse()) reveal(mark, pane);
  }

  function update() {
    const isSame = subject === model.get("subject");
    const opened = [...folds(pane)].map(([key, fold]) => [key, fold.open]);
    const scrolled = [["", pane], ...boxes(pane)]
      .map(([key, box]) => [key, box.scrollLeft, box.scrollTop])
      .filter(([, left, top]) => left || top);
    const focused = keyOf(targets(pane), document.activeElement);

    subject = model.get("subject");
    pane.innerHTML = model.get("value");
    isRewound &&= isSame;
    const reports = targets(pane);
    if (isSame) {
      const [newFolds, newBoxes] = [folds(pane), boxes(pane).set("", pane)];
      for (const [key, open] of opened) newFolds.get(key)?.toggleAttribute("open", open);
      for (const [key, left, top] of scrolled) newBoxes.get(key)?.scrollTo(left, top);
    }
    isRevealed = false;
    // What was clicked stays under the pointer, even if rows came or went above it.
    const again = isSame && reports.get(clicked?.key);
    if (again) {
      const outermost = [...scrollers(again, pane)].at(-1);
      outermost?.scrollBy(0, again.getBoundingClientRect().top - clicked.top);
      isRevealed = again.matches(model.get("marks"));
    }
    clicked = null;
    revealMarks();

    // The pane is one stop for the Tab key, and the arrows move within it.
    const all = [...reports.values()];
    const stop = reports.get(focused) ?? all.find((each) => each.matches(model.get("marks")));
    for (const each of all) each.tabIndex = each === (stop ?? all[0]) ? 0 : -1;
    reports.get(focused)?.focus({ preventScroll: true });
  }

  function report(target, event) {
    clicked = { key: keyOf(targets(pane), target), top: target.getBoundingClientRect().top };
    model.send({ event: "click", report: target.dataset.report ?? pixelAt(target, event) });
  }

  pane.addEventListener("click", (event) => {
    const target = event.target.closest("a[href], [data-report], [data-grid]");
    const selection = getSelection();
    // A link keeps its click, and so does a drag that selects text.
    if (!target || target.matches("a[href]")) return;
    if (selection.isCollapsed || !target.contains(selection.anchorNode)) report(target, event);
  });

  pane.addEventListener("keydown", (event) => {
    const { target, key } = event;
    const step = { ArrowUp: -1, ArrowDown: 1 }[key];
    const isPlain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.altKey);
    const isOurs = isPlain && target.matches("[data-report]") && Boolean(step || key === "Enter");
    if (!isOurs) return;
    event.preventDefault();
    if (!step) return report(target, event);
    const shown = [...targets(pane).values()].filter((each) => each.checkVisibility());
    shown[shown.indexOf(target) + step]?.focus();
  });

  const sizes = new ResizeObserver(revealMarks);
  sizes.observe(pane);
  model.on("change:value", update);
  update();
  return () => sizes.disconnect();
}

export default { render };
