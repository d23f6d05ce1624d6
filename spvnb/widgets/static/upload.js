// The browser's side of upload.py.

function render({ model, el }) {
  el.classList.add("sv-explorer-upload");
  el.innerHTML = `<span class="sv-bad" role="alert" hidden></span>
    <button class="jupyter-button widget-upload"></button><input type="file" multiple hidden>`;
  const [alert, button, input] = el.children;
  button.title = model.get("hint");
  let transfer = null;

  function show(label, share, problem = "") {
    button.textContent = label;
    button.style.setProperty("--sv-sent", `${100 * share}%`);
    alert.textContent = problem;
    alert.hidden = !problem;
  }

  function finish(problem) {
    transfer = null;
    show(`${model.get("description")}…`, 0, problem);
  }

  function begin(files) {
    if (!files.length) return;
    const listing = new Blob([JSON.stringify(files.map((file) => [file.name, file.size]))]);
    const stream = new Blob([listing, ...files]);
    const key = String(Math.random());
    transfer = { key, stream, names: files.map((file) => file.name) };
    show("Waiting for the kernel…", 0);
    const sizes = { listing_size: listing.size, files_size: stream.size - listing.size };
    model.send({ event: "begin", key, ...sizes });
  }

  // Every view of the widget hears each answer, and the key tells whose it is.
  async function answer({ key, piece, problem }) {
    if (key !== transfer?.key) return;
    if (!piece) return finish(problem);
    const { stream, names } = transfer;
    const [start, end] = piece;
    const bytes = await stream.slice(start, end).arrayBuffer().catch(() => null);
    if (key !== transfer?.key) return;
    if (bytes?.byteLength !== end - start) {
      const what = names.length === 1 ? names[0] : "One of the files";
      return finish(`${what} could not be read. To upload a folder, zip it.`);
    }
    const share = end / stream.size;
    show(share < 1 ? `Sending ${Math.floor(100 * share)}%` : "Opening…", share);
    model.send({ event: "piece", key, start }, undefined, [bytes]);
  }

  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    begin([...input.files]);
    input.value = ""; // Or the same file could not be chosen again.
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    button.addEventListener(type, (event) => {
      event.preventDefault();
      event.stopPropagation();
      button.classList.toggle("sv-explorer-dropping", type === "dragover");
      if (type === "drop") begin([...event.dataTransfer.files]);
    });
  }
  model.on("msg:custom", answer);
  finish();
}

export default { render };
