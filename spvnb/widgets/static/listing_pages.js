// The rows of a listing: where each stands, and the pages of them that Python has sent.

const KEPT_PAGES = 64;
const PATIENCE_MS = 1000;

// Rows are lines, with a heading before the first line of each section.
class Outline {
  constructor({ size = 0, starts = [] }) {
    Object.assign(this, { size, starts, rows: size + starts.length });
  }

  // The last section for which `isReached(section)` holds.
  lastSection(isReached) {
    let [low, high] = [0, this.starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (isReached(middle)) low = middle;
      else high = middle;
    }
    return low;
  }

  rowOf(position) {
    return position + 1 + this.lastSection((section) => this.starts[section] <= position);
  }

  // A heading has the position of the line below it.
  at(row) {
    const section = this.lastSection((section) => this.starts[section] + section <= row);
    const isHeading = row === this.starts[section] + section;
    return { section, isHeading, position: row - section - (isHeading ? 0 : 1) };
  }
}

class Pages {
  // `ask(numbers)` requests pages, whose HTML then comes to `add`.
  constructor({ serial, length, pages = {} }, ask) {
    Object.assign(this, { serial, length, ask, kept: new Map(), missing: new Set() });
    this.add(pages);
  }

  add(pages) {
    this.askedAt = -Infinity;
    for (const [number, html] of Object.entries(pages)) {
      if (this.kept.has(Number(number))) continue;
      const parsed = Object.assign(document.createElement("template"), { innerHTML: html }).content;
      const headings = [...parsed.querySelectorAll("header")];
      this.legend = parsed.querySelector("footer");
      this.kept.set(Number(number), {
        lines: [...parsed.querySelectorAll("pre")],
        headings: new Map(headings.map((heading) => [Number(heading.dataset.section), heading])),
      });
    }
    for (const number of [...this.kept.keys()].slice(0, -KEPT_PAGES)) this.kept.delete(number);
  }

  // The page that holds the line of this index. One that is missing is noted for `fetch`.
  holding(index) {
    const number = Math.floor(index / this.length);
    const page = this.kept.get(number);
    if (page) {
      this.kept.delete(number); // The page that was used longest ago is then the first.
      this.kept.set(number, page);
    } else this.missing.add(number);
    return page;
  }

  line(index) {
    return this.holding(index)?.lines[index % this.length];
  }

  // One request is under way at a time, so that dragging the scroll bar leaves no queue behind.
  fetch() {
    if (this.missing.size && performance.now() - this.askedAt > PATIENCE_MS) {
      this.askedAt = performance.now();
      this.ask([...this.missing]);
    }
    this.missing.clear();
  }
}

// What stands in for a row until its page has come.
function blankRow(gutter = "") {
  const row = document.createElement("pre");
  row.appendChild(document.createElement("u")).textContent = gutter;
  return row;
}
