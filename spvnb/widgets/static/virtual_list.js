// A scrolling list of any number of rows of one height, of which only those in sight exist.

// Browsers cap the height of an element, Firefox at under 18 million pixels. A longer list keeps
// its own offset, and its scroll bar only follows in proportion.
const TALLEST = 8_000_000;
const SPARE_ROWS = 12;

class VirtualList {
  // `rowsBetween(first, end)` gives the elements. A heading hides `covered` rows at the top.
  constructor(scroller, rowHeight, rowsBetween, { covered = 0, onScroll = () => {} } = {}) {
    Object.assign(this, { scroller, rowHeight, rowsBetween, covered, size: 0, offset: 0, left: 0 });
    this.spacer = scroller.appendChild(document.createElement("div"));
    this.rows = this.spacer.appendChild(document.createElement("div"));
    scroller.addEventListener("scroll", () => {
      if (!this.height) return;
      if (scroller.scrollTop !== this.placed) this.offset = scroller.scrollTop * this.scale;
      this.placed = scroller.scrollTop;
      this.left = scroller.scrollLeft;
      this.draw();
      onScroll();
    });
    const wheel = (event) => {
      if (this.scale === 1 || event.ctrlKey || event.shiftKey || !event.deltaY) return;
      event.preventDefault();
      this.scrollTo(this.top + event.deltaY / (event.deltaMode ? 1 : this.rowHeight));
      onScroll();
    };
    scroller.addEventListener("wheel", wheel, { passive: false });
    // A hidden element forgets how it was scrolled, and cannot be scrolled until it is shown.
    this.observer = new ResizeObserver(() => {
      if (this.wanted === undefined) this.scrollTo(this.top);
      else this.reveal(this.wanted);
    });
    this.observer.observe(scroller);
  }

  close() {
    this.observer.disconnect();
  }

  get height() {
    return this.scroller.clientHeight;
  }

  get top() {
    return this.offset / this.rowHeight;
  }

  get scale() {
    const whole = this.size * this.rowHeight;
    return whole > TALLEST ? (whole - this.height) / (TALLEST - this.height) : 1;
  }

  // Other rows, seen from the top.
  reset(size) {
    Object.assign(this, { size, offset: 0, left: 0, placed: 0, widest: 0, wanted: undefined });
    this.spacer.style.height = `${Math.min(size * this.rowHeight, TALLEST)}px`;
    this.rows.style.minWidth = "";
    this.rows.replaceChildren();
    this.scroller.scrollTo(0, 0);
  }

  scrollTo(top, left = this.left) {
    Object.assign(this, { offset: top * this.rowHeight, left, wanted: undefined });
    if (!this.height) return;
    this.offset = Math.max(Math.min(this.offset, this.size * this.rowHeight - this.height), 0);
    this.scroller.scrollTop = this.offset / this.scale;
    this.placed = this.scroller.scrollTop;
    this.draw();
    this.scroller.scrollLeft = left;
  }

  // A row just out of sight comes to the edge, and one further off to the middle.
  reveal(row) {
    this.wanted = row;
    if (!this.height) return;
    const inSight = this.height / this.rowHeight;
    const nearest = Math.max(Math.min(this.top, row - this.covered), row + 1 - inSight);
    if (Math.abs(nearest - this.top) > 3) this.scrollTo(Math.round(row - inSight / 2), 0);
    else this.scrollTo(nearest > this.top ? Math.ceil(nearest) : nearest);
  }

  shows(row) {
    return row >= this.top && row < this.top + this.height / this.rowHeight;
  }

  draw() {
    if (!this.height) return;
    const first = Math.max(Math.floor(this.top) - SPARE_ROWS, 0);
    const bottom = Math.ceil(this.top + this.height / this.rowHeight);
    const end = Math.min(bottom + SPARE_ROWS, this.size);
    // Rows that stay are not touched, so that a selection or a click that has begun survives.
    const wanted = new Set(this.rowsBetween(first, end));
    for (const row of [...this.rows.children]) if (!wanted.has(row)) row.remove();
    let next = this.rows.firstChild;
    for (const row of wanted) {
      if (row === next) next = row.nextSibling;
      else this.rows.insertBefore(row, next);
    }
    this.rows.style.top = `${Math.round(this.placed - this.offset + first * this.rowHeight)}px`;
    // The width only grows, or the view would slide back when a long line left it.
    if (this.rows.offsetWidth > Math.max(this.widest, this.scroller.clientWidth + 1)) {
      this.widest = this.rows.offsetWidth;
      this.rows.style.minWidth = `max(100%, ${this.widest}px)`;
    }
  }
}
