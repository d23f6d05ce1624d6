// The browser's side of `KeyGuard` in controls.py.

const CONTROLS = "select, input, [role=listbox], [role=slider]";

function guard(event) {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const isForNotebook = isShortcut || ["Enter", "Escape", "Tab"].includes(event.key);
  if (!isForNotebook && event.target.matches(CONTROLS)) event.stopPropagation();
}

function render({ el }) {
  el.style.cssText = "position: absolute; width: 1px; height: 1px";
  // The element may not be in its explorer yet, but it is once it has a size.
  const sizes = new ResizeObserver(() => {
    el.closest(".sv-explorer")?.addEventListener("keydown", guard);
  });
  sizes.observe(el);
  return () => sizes.disconnect();
}

export default { render };
