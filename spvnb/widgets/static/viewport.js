// A window onto a sheet, which the mouse and fingers pan and zoom.
//
// A box is {x, y, width, height} on the plane that the sheet lies on. A view is {x, y, scale}: the
// point p of the plane shows at p * scale + (x, y), in pixels from the window's corner.

const LARGEST_SCALE = 4;
const READABLE_SCALE = 0.8;
const MARGIN = 12;
const DRAG_PIXELS = 4; // A hand that moves less than this means to click.
const KEPT_PIXELS = 60; // So much of the sheet always stays in the window.

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Viewport {
  constructor(frame, sheet, view, onMove) {
    Object.assign(this, { frame, sheet, view, onMove });
    this.box = { x: 0, y: 0, width: 1, height: 1 };
    this.pointers = new Map();
    frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.press(event));
    frame.addEventListener("pointermove", (event) => this.drag(event));
    frame.addEventListener("pointerup", (event) => this.release(event));
    frame.addEventListener("pointercancel", (event) => this.release(event));
  }

  get width() {
    return this.frame.clientWidth;
  }

  get height() {
    return this.frame.clientHeight;
  }

  // The point of the plane that shows in the middle of the window.
  get middle() {
    const { x, y, scale } = this.view;
    return { x: (this.width / 2 - x) / scale, y: (this.height / 2 - y) / scale };
  }

  get fittingScale() {
    const { width, height } = this.box;
    return Math.min((this.width - 2 * MARGIN) / width, (this.height - 2 * MARGIN) / height, 1);
  }

  pan(across, down) {
    const { view, box } = this;
    const bounded = (offset, start, size, room) => {
      const kept = Math.min(KEPT_PIXELS, size * view.scale);
      return clamp(offset, kept - (start + size) * view.scale, room - kept - start * view.scale);
    };
    view.x = bounded(view.x + across, box.x, box.width, this.width);
    view.y = bounded(view.y + down, box.y, box.height, this.height);
    const [left, top] = [view.x + box.x * view.scale, view.y + box.y * view.scale];
    this.sheet.style.transform = `translate(${left}px, ${top}px) scale(${view.scale})`;
    this.onMove();
  }

  // The point (x, y) of the window stays where it is.
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const { view } = this;
    const smallest = Math.min(this.fittingScale, view.scale, 0.25);
    const ratio = clamp(view.scale * factor, smallest, LARGEST_SCALE) / view.scale;
    view.scale *= ratio;
    this.pan((x - view.x) * (1 - ratio), (y - view.y) * (1 - ratio));
  }

  fit() {
    this.view.scale = this.fittingScale;
    this.centre(this.box);
  }

  // As wide as the window if that can be read, with the top of the sheet and this box in sight.
  begin(first) {
    const { view, box } = this;
    const widest = (this.width - 2 * MARGIN) / box.width;
    view.scale = clamp(widest, READABLE_SCALE, 1);
    this.centre(widest < READABLE_SCALE ? first : box);
    this.pan(0, MARGIN - view.y - box.y * view.scale);
    this.reveal(first);
  }

  centre({ x, y, width, height }) {
    const { view } = this;
    this.pan(
      this.width / 2 - view.x - (x + width / 2) * view.scale,
      this.height / 2 - view.y - (y + height / 2) * view.scale,
    );
  }

  // Moves only along an axis on which the box is cut off. Of a large box the beginning shows.
  reveal({ x, y, width, height }) {
    const { view } = this;
    const shift = (offset, start, size, room) => {
      const from = offset + start * view.scale;
      const shown = Math.min(size * view.scale, room - 2 * MARGIN);
      return from >= 0 && from + shown <= room ? 0 : (room - shown) / 2 - from;
    };
    this.pan(shift(view.x, x, width, this.width), shift(view.y, y, height, this.height));
  }

  locate(event) {
    const corner = this.frame.getBoundingClientRect();
    return { x: event.clientX - corner.left, y: event.clientY - corner.top };
  }

  // A plain wheel is left to scroll the notebook. A pinch on a touchpad arrives with `ctrlKey`.
  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    const { x, y } = this.locate(event);
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16;
    this.zoom(Math.exp(-clamp(event.deltaY * pixels, -25, 25) / 100), x, y);
  }

  press(event) {
    if (event.button !== 0) return;
    if (event.isPrimary) this.pointers.clear();
    this.pointers.set(event.pointerId, this.locate(event));
    this.hasDragged = !event.isPrimary;
  }

  drag(event) {
    const [last, now] = [this.pointers.get(event.pointerId), this.locate(event)];
    if (!last || !event.buttons) return this.release(event);
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    if (!this.hasDragged && distance(last, now) < DRAG_PIXELS) return;
    this.hasDragged = true;
    this.frame.setPointerCapture(event.pointerId);
    this.frame.classList.add("sv-graph-dragged");
    this.pointers.set(event.pointerId, now);
    const other = [...this.pointers.values()].find((each) => each !== now);
    if (!other) return this.pan(now.x - last.x, now.y - last.y);
    const factor = distance(now, other) / Math.max(distance(last, other), 1);
    this.zoom(factor, (last.x + other.x) / 2, (last.y + other.y) / 2);
    this.pan((now.x - last.x) / 2, (now.y - last.y) / 2);
  }

  release(event) {
    this.pointers.delete(event.pointerId);
    if (!this.pointers.size) this.frame.classList.remove("sv-graph-dragged");
  }
}
