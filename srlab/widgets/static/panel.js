// What a panel needs beyond ipywidgets' own controls.

// ipywidgets leaves a slider's handle without a name for screen readers.
function nameSliders(panel) {
  for (const handle of panel.querySelectorAll(".srlab-control [role=slider]")) {
    const control = handle.closest(".srlab-control");
    handle.ariaLabel = control.querySelector(".widget-label").textContent;
    handle.ariaDescription = control.querySelector(".srlab-help")?.textContent ?? "";
    handle.dataset.lmSuppressShortcuts = true; // or JupyterLab takes the arrow keys
  }
}

// Only here can the user's move of a slider be told from its echo of an estimate.
function takeOver({ type, key, target }) {
  if (type === "keydown" && !/^(Arrow|Page|Home|End|Enter)/.test(key)) return;
  const slider = target.closest(type === "keydown" ? ".widget-slider" : ".slider-container");
  slider?.closest(".srlab-estimated")?.querySelector(":checked")?.click();
}

function render({ model, el }) {
  el.classList.add("srlab-offline");
  Object.assign(el, { hidden: true, role: "alert" });
  el.textContent = "The page has lost its connection to Python. Reload it, or start srlab again if it was stopped.";
  const kernel = model.widget_manager?.kernel;
  let restarted = false;
  function showConnection() {
    restarted ||= /dead|restarting/.test(kernel.status);
    el.hidden = !("voila" in document.body.dataset) || (!restarted && kernel.connectionStatus === "connected");
  }
  const changes = [kernel?.statusChanged, kernel?.connectionStatusChanged];
  changes.forEach((change) => change?.connect(showConnection));

  const listening = new AbortController();
  const inPanel = (handle) => (event) => el.parentNode?.contains(event.target) && handle(event);
  const options = { capture: true, signal: listening.signal };
  document.addEventListener("focus", inPanel(() => nameSliders(el.parentNode)), options);
  for (const type of ["pointerdown", "keydown"]) document.addEventListener(type, inPanel(takeOver), options);
  return () => {
    listening.abort();
    changes.forEach((change) => change?.disconnect(showConnection));
  };
}

export default { render };
