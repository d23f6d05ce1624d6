// The browser's side of name_list.py.

const ROW = 20; // Pixels, as in explorer.css.
const HEAD = 8; // The characters that show at the start of a name which is cut.
const ANSWER_MS = 2000; // How long a choice waits for the answer to the one before.

function optionOf(label = "") {
  const option = document.createElement("div");
  const characters = [...label];
  option.setAttribute("role", "option");
  option.title = option.ariaLabel = label;
  option.innerHTML = `<span></span><span><bdi dir="ltr"></bdi></span>`;
  option.querySelector("span").textContent = characters.slice(0, HEAD).join("");
  option.querySelector("bdi").textContent = characters.slice(HEAD).join("");
  return option;
}

function render({ model, el }) {
  el.innerHTML = `<div class="sv-explorer-list" role="listbox" tabindex="0"></div>`;
  const box = el.firstElementChild;
  const id = `sv-list-${Math.random().toString(36).slice(2)}`;
  const list = new VirtualList(box, ROW, optionsBetween);
  box.ariaLabel = model.get("title");
  list.rows.className = "sv-explorer-names";
  let pages = null;
  let chosen = null;
  let sent = null; // The choice that the kernel has not answered yet.

  function optionsBetween(first, end) {
    const options = [];
    for (let row = first; row < end; row++) {
      const option = pages.row(row) ?? optionOf();
      option.id = `${id}-${row}`;
      option.ariaSelected = row === chosen;
      option.ariaPosInSet = row + 1;
      option.ariaSetSize = list.size;
      options.push(option);
    }
    pages.fetch();
    return options;
  }

  function mark(row) {
    chosen = row;
    box.setAttribute("aria-activedescendant", row === null ? "" : `${id}-${row}`);
    if (row !== null) list.reveal(row);
    list.draw();
  }

  // While a key is held, the kernel opens only the row that the mark has reached when it is ready.
  function send() {
    sent = { row: chosen, time: Date.now() };
    model.send({ event: "choose", serial: pages.serial, row: chosen });
  }

  function choose(row) {
    if (!list.size) return;
    const before = chosen;
    mark(Math.max(0, Math.min(list.size - 1, row)));
    if (chosen !== before && (!sent || Date.now() - sent.time > ANSWER_MS)) send();
  }

  function update() {
    const rows = model.get("rows");
    if (rows.serial !== pages?.serial) {
      pages = new Pages(model, rows, (labels) => ({ rows: labels.map((each) => optionOf(each)) }));
      list.reset(rows.size);
      sent = null;
    } else {
      pages.receive(rows);
      if (sent || chosen === model.get("chosen")) return list.draw();
    }
    mark(model.get("chosen"));
  }

  box.addEventListener("click", (event) => {
    const option = event.target.closest("[role=option]");
    if (option) choose(option.ariaPosInSet - 1);
  });
  box.addEventListener("keydown", (event) => {
    const page = Math.floor(list.height / ROW);
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page };
    const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    choose((chosen ?? -1) + step);
  });
  model.on("msg:custom", (message) => {
    if (!message.answered) return pages.receive(message) && list.draw();
    const hasMoved = sent && sent.row !== chosen;
    sent = null;
    hasMoved ? send() : update();
  });
  model.on("change:rows", update);
  model.on("change:chosen", update);
  update();
  return () => list.close();
}

export default { render };
