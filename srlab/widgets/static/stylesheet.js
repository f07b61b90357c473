// ipywidgets leaves a slider's handle without a name, so each gets its label when it takes the focus.
function nameSlider({ target }) {
  if (!target.matches(".srlab-control [role=slider]")) return;
  const control = target.closest(".srlab-control");
  target.setAttribute("aria-label", control.querySelector(".widget-label").textContent);
  target.setAttribute("aria-description", control.querySelector(".srlab-help")?.textContent ?? "");
}

function render({ el }) {
  el.style.display = "none";
  const listening = new AbortController();
  document.addEventListener("focus", nameSlider, { capture: true, signal: listening.signal });
  return () => listening.abort();
}

export default { render };
