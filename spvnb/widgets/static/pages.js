// The rows of a long list, which Python sends a page at a time. See pages.py.

const KEPT_PAGES = 64;
const PATIENCE_MS = 1000;

class Pages {
  // `parse` makes an object of what Python sent for a page, with its elements as `rows`.
  constructor(model, { serial, length, pages = {} }, parse) {
    Object.assign(this, { model, serial, length, parse, kept: new Map(), missing: new Set() });
    this.receive({ serial, pages });
  }

  // Whether the message was for this list.
  receive({ serial, pages }) {
    if (serial !== this.serial) return false;
    this.askedAt = -Infinity;
    for (const [number, page] of Object.entries(pages)) {
      if (!this.kept.has(Number(number))) this.kept.set(Number(number), this.parse(page));
    }
    for (const number of [...this.kept.keys()].slice(0, -KEPT_PAGES)) this.kept.delete(number);
    return true;
  }

  // The page that holds the row of this index. One that is missing is noted for `fetch`.
  holding(index) {
    const number = Math.floor(index / this.length);
    const page = this.kept.get(number);
    if (page) {
      this.kept.delete(number); // The page that was used longest ago is then the first.
      this.kept.set(number, page);
    } else this.missing.add(number);
    return page;
  }

  row(index) {
    return this.holding(index)?.rows[index % this.length];
  }

  // One request is under way at a time, so that dragging the scroll bar leaves no queue behind.
  fetch() {
    if (this.missing.size && performance.now() - this.askedAt > PATIENCE_MS) {
      this.askedAt = performance.now();
      this.model.send({ event: "fetch", serial: this.serial, pages: [...this.missing] });
    }
    this.missing.clear();
  }
}
