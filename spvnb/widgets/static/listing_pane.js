// The browser's side of listing_pane.py. The frame is listing_pane.html.j2.

const TRAITS = ["_outline", "_lines", "_results", "_choice", "_restored", "numeric_ids"];
const TYPING_MS = 60;
const SCROLLING_MS = 100;

class ListingView {
  // `memory` outlives the view, which a host may drop and make again.
  constructor(model, el, memory) {
    Object.assign(this, { model, memory, parts: {}, seen: {}, position: null });
    el.innerHTML = model.get("_frame");
    this.root = el.querySelector(".sv-pane");
    this.root.style.setProperty("--sv-row", `${ROW}px`);
    for (const part of el.querySelectorAll("[data-part]")) this.parts[part.dataset.part] = part;
    const { lines, found } = this.parts;
    const options = { covered: 1, onScroll: () => this.scrolled() };
    this.lines = new VirtualList(lines, ROW, (first, end) => this.lineRows(first, end), options);
    this.found = new VirtualList(found, ROW, (first, end) => this.foundRows(first, end));
    this.listen();
    this.update();
  }

  send(event, details) {
    this.model.send({ event, module: this.seen._outline, ...details });
  }

  // What Python says

  // Whether a trait has another serial number than when this was last asked.
  isNew(trait) {
    const before = this.seen[trait];
    this.seen[trait] = this.model.get(trait).serial ?? null;
    return this.seen[trait] !== before;
  }

  update() {
    const { model, parts, memory } = this;
    const choice = model.get("_choice");
    const isNewModule = this.isNew("_outline");
    const sawChoice = !isNewModule && this.showsChoice();
    if (isNewModule) this.openModule(model.get("_outline"));
    if (this.isNew("_lines")) {
      this.linePages = new Pages(model, model.get("_lines"), parsePage);
      const [page] = this.linePages.kept.values();
      parts.legend.replaceChildren(...(page?.legend?.childNodes ?? []));
    }
    if (this.isNew("_results")) this.openResults(model.get("_results"), isNewModule);
    parts.numbers.checked = model.get("numeric_ids");
    this.root.classList.toggle("sv-pane-numbered", parts.numbers.checked);
    parts.uses.disabled = !choice.id;

    // Answers to earlier keys would pull the mark back while an arrow key is held.
    if (choice.request === this.request) this.request = undefined;
    const position = this.request ? this.position : (choice.position ?? null);
    // The list of results takes its room from the listing, and must not hide the chosen line.
    if (position !== this.position || (sawChoice && !this.showsChoice())) this.mark(position);
    const match = choice.match ?? null;
    if (match !== null && match !== this.match) this.found.reveal(match);
    this.match = match;
    const [place, size] = [match + 1, this.found.size].map((n) => n.toLocaleString("en"));
    parts.count.textContent = match === null ? "" : `${place} of ${size}`;

    const restored = this.isNew("_restored") && model.get("_restored").scroll;
    const scroll = (isNewModule && memory.era === this.era && memory.scroll) || restored;
    if (scroll) this.resume(...scroll);
    this.draw();
  }

  // A remembered scroll holds until Python shows another module, or restores a state.
  get era() {
    return `${this.seen._outline} ${this.seen._restored}`;
  }

  // Another line may have been chosen since, while the pane was not to be seen.
  resume(top, left, position) {
    this.lines.scrollTo(top, left);
    if (position !== this.position) this.mark(this.position);
  }

  openModule(outline) {
    Object.assign(this, { outline: new Outline(outline), position: null, request: undefined });
    for (const [name, width] of Object.entries(outline.widths ?? {})) {
      this.root.style.setProperty(`--sv-${name}`, width);
    }
    this.lines.reset(this.outline.rows);
    this.parts.heading.replaceChildren();
  }

  openResults(results, isNewModule) {
    const { parts } = this;
    const foundPages = new Pages(this.model, results, parsePage);
    Object.assign(this, { results, foundPages, match: null });
    if (!results.typed || isNewModule) parts.search.value = results.query ?? "";
    parts.results.hidden = !results.title;
    parts.title.textContent = results.title ?? "";
    parts.previous.disabled = parts.next.disabled = !results.size;
    this.found.reset(results.size ?? 0);
  }

  receive(message) {
    if (this.linePages.receive(message) || this.foundPages.receive(message)) this.draw();
  }

  // Drawing

  draw() {
    for (const list of [this.lines, this.found]) list.draw();
  }

  lineRows(first, end) {
    const { outline, linePages: pages } = this;
    const heading = ({ position, section }) => pages.holding(position)?.headings.get(section);
    const rows = [];
    for (let row = first; row < end; row++) {
      const place = outline.at(row);
      if (place.isHeading) rows.push(heading(place) ?? blankRow());
      else rows.push(this.dressed(pages.row(place.position) ?? blankRow(place.position)));
    }
    if (!rows.length) return rows;
    const current = heading(outline.at(Math.floor(this.lines.top)));
    this.parts.heading.replaceChildren(current?.cloneNode(true) ?? "");
    this.parts.heading.style.width = `${this.parts.lines.clientWidth}px`;
    pages.fetch();
    return rows;
  }

  foundRows(first, end) {
    const rows = [];
    for (let index = first; index < end; index++) {
      rows.push(this.dressed(this.foundPages.row(index) ?? blankRow()));
    }
    this.foundPages.fetch();
    return rows;
  }

  dressed(line) {
    const { id, query = "" } = this.results;
    line.setAttribute("aria-current", line.dataset.position === String(this.position));
    markId(line, id || null, "sv-pin");
    markText(line, id ? "" : query.trim());
    return line;
  }

  showsChoice() {
    return this.position !== null && this.lines.shows(this.outline.rowOf(this.position));
  }

  mark(position) {
    this.position = position;
    if (position !== null) this.lines.reveal(this.outline.rowOf(position));
    this.scrolled();
  }

  // What the user does

  scrolled() {
    clearTimeout(this.scrolling);
    this.scrolling = setTimeout(() => this.reportScroll(), SCROLLING_MS);
  }

  reportScroll() {
    if (!this.lines.height) return;
    const scroll = [this.lines.top, this.lines.left, this.position];
    Object.assign(this.memory, { era: this.era, scroll });
    this.send("scroll", { scroll });
  }

  // The page is asked for before Python hears of the choice, which it may take longer to answer.
  choose(position, cameFrom = null) {
    if (cameFrom !== null) this.reportScroll();
    this.mark(position);
    this.draw();
    this.request = String(Math.random());
    this.send("choose", { position, came_from: cameFrom, request: this.request });
  }

  move(lines) {
    if (!this.outline.size) return;
    const top = this.outline.at(Math.ceil(this.lines.top)).position;
    const isEnd = !Number.isFinite(lines);
    const position = this.position === null && !isEnd ? top : this.position + lines;
    const cameFrom = isEnd ? this.position : null;
    this.choose(Math.max(Math.min(position, this.outline.size - 1), 0), cameFrom);
  }

  search() {
    clearTimeout(this.typing);
    this.typing = undefined;
    this.send("search", { query: this.parts.search.value });
  }

  step(forward) {
    if (this.typing) this.search();
    this.reportScroll();
    this.send("step", { forward });
  }

  usesOfChoice() {
    const { id } = this.model.get("_choice");
    if (id) this.send("uses", { id });
  }

  closeResults() {
    this.parts.search.value = "";
    this.search();
    this.parts.lines.focus({ preventScroll: true });
  }

  // A drag that selects text is no click.
  clickedLine(event) {
    const line = event.target.closest("pre[data-position]");
    const selection = getSelection();
    const isDrag = !selection.isCollapsed && event.currentTarget.contains(selection.anchorNode);
    return line && !isDrag ? Number(line.dataset.position) : null;
  }

  // The second half of a double click would land on whatever the jump has put under the pointer.
  repeatsJump(event) {
    return event.detail > 1 && this.hasJumped;
  }

  clickInListing(event) {
    if (this.repeatsJump(event)) return;
    const position = this.clickedLine(event);
    this.hasJumped = false;
    if (position === null) return;
    const { id, definition = position } = event.target.closest("a[data-id]")?.dataset ?? {};
    if (!event.shiftKey && Number(definition) !== position) {
      this.hasJumped = true;
      return this.choose(Number(definition), position);
    }
    if (id) this.send("uses", { id: Number(id) });
    this.choose(position);
  }

  clickInResults(event) {
    const position = this.clickedLine(event);
    if (position !== null) this.choose(position, this.position);
    this.parts.lines.focus({ preventScroll: true });
  }

  actionOf(event) {
    const { parts } = this;
    const isTyping = event.target === parts.search;
    if (event.ctrlKey || event.metaKey || event.isComposing) return null;
    if (event.altKey) {
      return event.key === "ArrowLeft" && !isTyping && (() => this.model.send({ event: "back" }));
    }
    if (event.key === "Escape") {
      return (isTyping || this.results.title) && (() => this.closeResults());
    }
    if (event.key === "Enter" && (isTyping || event.target === parts.lines)) {
      const steps = isTyping || this.results.size;
      return () => (steps ? this.step(!event.shiftKey) : this.usesOfChoice());
    }
    if (isTyping) return null;
    if (event.key === "/") return () => (parts.search.focus(), parts.search.select());
    const page = Math.floor(this.lines.height / ROW) - 2;
    const lines = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page }[event.key];
    const end = { Home: -Infinity, End: Infinity }[event.key];
    return (lines ?? end) && (() => this.move(lines ?? end));
  }

  listen() {
    const { model, parts, root } = this;
    parts.uses.onclick = () => {
      this.usesOfChoice();
      parts.lines.focus({ preventScroll: true });
    };
    parts.previous.onclick = () => this.step(false);
    parts.next.onclick = () => this.step(true);
    parts.close.onclick = () => this.closeResults();
    parts.lines.onclick = (event) => this.clickInListing(event);
    parts.found.onclick = (event) => this.clickInResults(event);
    // Shift-click would otherwise select text, or in a notebook the cells up to this one.
    parts.lines.onmousedown = (event) => {
      if (!(event.shiftKey && event.target.closest("a")) && !this.repeatsJump(event)) return;
      event.preventDefault();
      getSelection().removeAllRanges();
      parts.lines.focus({ preventScroll: true });
    };
    parts.search.oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.search(), TYPING_MS);
    };
    parts.numbers.onchange = () => {
      model.set("numeric_ids", parts.numbers.checked);
      model.save_changes();
    };
    root.onmouseover = root.onmouseleave = (event) => {
      markId(root, event.target.closest("a")?.dataset.id, "sv-lit");
    };
    root.onkeydown = (event) => {
      const action = this.actionOf(event);
      if (!action) return;
      event.preventDefault();
      action();
    };
  }

  close() {
    clearTimeout(this.typing);
    clearTimeout(this.scrolling);
    for (const list of [this.lines, this.found]) list.close();
  }
}

export default () => {
  const memory = {};
  return {
    render({ model, el }) {
      const view = new ListingView(model, el, memory);
      for (const trait of TRAITS) model.on(`change:${trait}`, () => view.update());
      model.on("msg:custom", (message) => view.receive(message));
      return () => view.close();
    },
  };
};
