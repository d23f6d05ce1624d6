// The browser's side of `KeyGuard` in controls.py.

// The notebook keeps what leaves, runs or saves a cell, unless a pane has used the key.
function guard(event) {
  const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
  const isShortcut = ctrlKey || metaKey || altKey || (shiftKey && key === "Enter");
  const isForNotebook = isShortcut || key === "Escape" || key === "Tab";
  const cell = event.currentTarget.closest("[tabindex]");
  if (event.defaultPrevented || !isForNotebook) event.stopPropagation();
  else if (key === "Escape") cell?.focus({ preventScroll: true });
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
