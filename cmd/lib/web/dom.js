// Building the page. Text only ever becomes text nodes, so nobody's words can be markup.

// Properties such as `onclick` are set, and the rest become attributes.
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...shown(children));
  return element;
}

function shown(children) {
  return children.flat(Infinity).filter(child => child || child === 0);
}

// Leaves the page alone if nothing has changed, and otherwise keeps the keyboard's place.
export function replace(container, ...children) {
  const next = el("div", {}, children);
  const old = container.childNodes;
  if (old.length === next.childNodes.length &&
      [...next.childNodes].every((child, i) => child.isEqualNode(old[i]))) return;
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...next.childNodes);
  const focused = [...container.querySelectorAll("[data-key]")].find(e => e.dataset.key === key);
  if (focused) focused.focus({ preventScroll: true });
}

export function button(text, onclick, attributes = {}) {
  return el("button", { type: "button", "data-key": text, onclick, ...attributes }, text);
}

export function link(text, onclick) {
  return button(text, onclick, { class: "link" });
}

// A labelled box of text. Its `input` is a property of the result.
export function field(label, onchange, attributes = {}) {
  const input = el("input", { type: "search", onchange, ...attributes });
  return Object.assign(el("label", {}, label, input), { input });
}

export function note(...children) {
  return el("p", { class: "note" }, children);
}

export function toolbar(...children) {
  return el("div", { class: "toolbar" }, children);
}

export function spacer() {
  return el("span", { class: "spacer" });
}

export function tile(value, label) {
  return el("div", { class: "tile" }, el("b", {}, value), label);
}

// Pairs of a name and a value. Those without a value are left out.
export function facts(pairs) {
  return el("dl", {}, pairs.filter(([, value]) => value || value === 0)
    .map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

// The button that switches between light and dark. The system's choice holds until it is used.
export function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const classes = document.documentElement.classList;
  const control = button("", () => choose(!classes.contains("dark")));
  function choose(dark) {
    classes.toggle("dark", dark);
    control.textContent = dark ? "Light" : "Dark";
    dispatchEvent(new Event("themechange"));
  }
  system.onchange = () => choose(system.matches);
  choose(system.matches);
  return control;
}
