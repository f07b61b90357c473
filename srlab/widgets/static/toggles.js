// A grid of on-off buttons. It is one stop for Tab, and the arrow keys move within it.
function render({ model, el }) {
  el.classList.add("srlab-toggles");
  el.innerHTML = '<span class="widget-label"></span><div role="group"></div>';
  const [label, grid] = el.children;

  function toggle(index) {
    const on = new Set(model.get("value"));
    if (!on.delete(index)) on.add(index);
    model.set("value", [...on].sort((a, b) => a - b));
    model.save_changes();
  }

  function build() {
    const square = model.get("square");
    label.textContent = grid.ariaLabel = model.get("description");
    grid.className = square ? "square" : "row";
    grid.style.gridTemplateColumns = `repeat(${model.get("columns")}, 1fr)`;
    grid.replaceChildren(
      ...model.get("labels").map((text, index) =>
        Object.assign(document.createElement("button"), {
          ariaLabel: text,
          title: text,
          textContent: square ? "" : text,
          tabIndex: index ? -1 : 0,
          onclick: () => toggle(index),
        }),
      ),
    );
    showValue();
  }

  function showValue() {
    [...grid.children].forEach((button, index) => (button.ariaPressed = model.get("value").includes(index)));
  }

  grid.onkeydown = (event) => {
    const columns = model.get("columns");
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const next = grid.children[[...grid.children].indexOf(event.target) + step];
    if (!next) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
  grid.dataset.lmSuppressShortcuts = true; // or JupyterLab takes the arrow keys

  model.on("change:labels", build);
  model.on("change:value", showValue);
  build();
}

export default { render };
