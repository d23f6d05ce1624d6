// The rows of a listing: where each stands, and what a page of them holds.

const ROW = 18; // Pixels.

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

function parsePage(html) {
  const page = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const headings = [...page.querySelectorAll("header")];
  return {
    rows: [...page.querySelectorAll("pre")],
    headings: new Map(headings.map((heading) => [Number(heading.dataset.section), heading])),
    legend: page.querySelector("footer"),
  };
}

// What stands in for a row until its page has come.
function blankRow(gutter = "") {
  const row = document.createElement("pre");
  row.appendChild(document.createElement("u")).textContent = gutter;
  return row;
}
