// The browser's side of name_list.py.

const ROW = 20; // Pixels, as in explorer.css.
const IN_SIGHT = 12;
const HEAD = 8; // The characters that show at the start of a name which is cut.
const AHEAD = 30; // More labels are asked for when fewer than these remain on either side.
const TALLEST = 8e6; // Browsers cut an element short at some millions of pixels.
const PATIENCE = 2000; // Milliseconds that a choice waits for the answer to the one before.

function render({ model, el }) {
  el.innerHTML = `<div class="sv-explorer-list" role="listbox" tabindex="0">
    <div><div class="sv-explorer-names"></div></div></div>`;
  const list = el.firstElementChild;
  const track = list.firstElementChild;
  const rows = track.firstElementChild;
  const id = `sv-list-${Math.random().toString(36).slice(2)}`;
  list.ariaLabel = model.get("title");
  let edition = null;
  let count = 0;
  let chosen = null;
  let asked = null;
  let sent = null; // The choice that the kernel has not answered yet.

  // The pixels of rows for each pixel scrolled, which is 1 unless the list is too tall.
  const scale = () => Math.max(1, ((count - IN_SIGHT) * ROW) / (TALLEST - IN_SIGHT * ROW));

  // The elements are reused, since a click is lost if its element goes between press and release.
  function fill(option, row, label = "") {
    const characters = [...label];
    option.id = `${id}-${row}`;
    option.dataset.row = row;
    option.title = option.ariaLabel = label;
    option.ariaSelected = row === chosen;
    option.ariaPosInSet = row + 1;
    option.ariaSetSize = count;
    option.querySelector("span").textContent = characters.slice(0, HEAD).join("");
    option.querySelector("bdi").textContent = characters.slice(HEAD).join("");
  }

  function draw() {
    const { first, labels } = model.get("window");
    const top = list.scrollTop * scale();
    const start = Math.max(0, Math.min(Math.floor(top / ROW), count - IN_SIGHT));
    const end = Math.min(count, start + IN_SIGHT + 1);
    while (rows.children.length > end - start) rows.lastChild.remove();
    while (rows.children.length < end - start) {
      const option = `<div role="option"><span></span><span><bdi dir="ltr"></bdi></span></div>`;
      rows.insertAdjacentHTML("beforeend", option);
    }
    [...rows.children].forEach((each, at) => fill(each, start + at, labels[start + at - first]));
    rows.style.translate = `0 ${list.scrollTop - top + start * ROW}px`;
    list.setAttribute("aria-activedescendant", chosen === null ? "" : `${id}-${chosen}`);

    const isShort =
      first > Math.max(0, start - AHEAD) || first + labels.length < Math.min(count, end + AHEAD);
    // A view asks once for each place, or two views of one list could ask in turn for ever.
    if (isShort && list.offsetHeight && (asked === null || Math.abs(asked - start) > AHEAD / 2)) {
      asked = start;
      model.send({ event: "scroll", row: start });
    }
  }

  function reveal() {
    if (chosen !== null) {
      const [lowest, highest] = [chosen + 1 - IN_SIGHT, chosen].map((row) => (row * ROW) / scale());
      list.scrollTop = Math.min(Math.max(list.scrollTop, Math.ceil(lowest)), Math.floor(highest));
    }
    asked = null;
    draw();
  }

  // While a key is held, the kernel opens only the row that the mark has reached when it is ready.
  function send() {
    sent = { row: chosen, time: Date.now() };
    model.send({ event: "choose", edition, row: chosen });
  }

  function choose(row) {
    if (!count) return;
    const next = Math.max(0, Math.min(count - 1, row));
    if (next === chosen) return reveal();
    chosen = next;
    reveal();
    if (!sent || Date.now() - sent.time > PATIENCE) send();
  }

  function update() {
    const window = model.get("window");
    if (window.edition !== edition) {
      ({ edition, count } = window);
      track.style.height = `${Math.min(count * ROW, TALLEST)}px`;
      list.scrollTop = 0;
      sent = null;
    } else if (sent || chosen === model.get("chosen")) {
      return draw();
    }
    chosen = model.get("chosen");
    reveal();
  }

  list.addEventListener("scroll", draw);
  list.addEventListener("click", (event) => {
    const option = event.target.closest("[role=option]");
    if (option) choose(Number(option.dataset.row));
  });
  list.addEventListener("keydown", (event) => {
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -IN_SIGHT, PageDown: IN_SIGHT };
    const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    choose((chosen ?? -1) + step);
  });
  model.on("msg:custom", () => {
    const hasMoved = sent && sent.row !== chosen;
    sent = asked = null;
    hasMoved ? send() : update();
  });
  model.on("change:window", update);
  model.on("change:chosen", update);
  update();
  // A list that is hidden, or not yet in the page, cannot scroll until it is shown.
  let isShown = false;
  const sizes = new ResizeObserver(() => {
    if (!isShown) reveal();
    isShown = list.offsetHeight > 0;
  });
  sizes.observe(list);
  return () => sizes.disconnect();
}

export default { render };
