// Asks the kernel for a file, gathers its pieces and hands it to the browser.
function render({ model, el }) {
  el.classList.add("srlab-downloads");
  let pieces = null; // an array while this view waits for a file

  function build() {
    const buttons = model.get("offered").map(([label, name], index) => {
      const button = Object.assign(document.createElement("button"), { textContent: label, title: name });
      button.className = `jupyter-button ${index ? "" : "mod-primary"}`;
      button.onclick = () => {
        if (pieces) return;
        pieces = [];
        el.ariaBusy = true;
        model.send({ name });
      };
      return button;
    });
    el.replaceChildren(...buttons);
  }

  model.on("msg:custom", ({ save, failed }, buffers) => {
    if (!pieces) return;
    if (!save && !failed) return void pieces.push(...buffers);
    if (save) {
      const href = URL.createObjectURL(new Blob(pieces, { type: "application/octet-stream" }));
      Object.assign(document.createElement("a"), { href, download: save }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }
    [pieces, el.ariaBusy] = [null, false];
  });
  model.on("change:offered", build);
  build();
}

export default { render };
