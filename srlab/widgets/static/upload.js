// Announces the chosen files, then answers each request of the kernel with one piece.
function render({ model, el }) {
  el.classList.add("srlab-upload");
  el.innerHTML = `<label><input type="file" multiple><b>Choose or drop files</b><span></span>
    <progress hidden aria-label="Upload"></progress></label>`;
  const [input, note, progress] = ["input", "span", "progress"].map((tag) => el.querySelector(tag));
  note.textContent = model.get("note");
  let files, upload;

  function begin(chosen) {
    if (!chosen.length) return;
    [files, upload] = [[...chosen], Math.random()];
    input.value = ""; // so that the same files can be chosen again
    Object.assign(progress, { hidden: false, max: files.reduce((sum, { size }) => sum + size, 1), value: 0 });
    model.send({ upload, files: files.map(({ name, size }) => [name, size]) });
  }

  model.on("msg:custom", async (request) => {
    if (request.upload !== upload) return;
    if (request.file === undefined) return void (progress.hidden = true);
    const piece = files[request.file].slice(request.start, request.stop);
    const buffers = await piece.arrayBuffer().then((buffer) => [buffer], () => []);
    progress.value += piece.size;
    model.send({ upload: request.upload }, undefined, buffers);
  });

  input.onchange = () => begin(input.files);
  // The whole page takes a drop: a near miss would make the browser leave the page for the file.
  const listening = new AbortController();
  for (const type of ["dragover", "dragleave", "drop"]) {
    const dragged = (event) => {
      if (!event.target.closest?.(".srlab-page")?.contains(el) || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      el.classList.toggle("over", type === "dragover");
      if (type === "drop") begin(event.dataTransfer.files);
    };
    document.addEventListener(type, dragged, { signal: listening.signal });
  }
  return () => listening.abort();
}

export default { render };
