import { button, el } from "./dom.js";
import { number } from "./format.js";

export const PAGE_ROWS = 50;

// `columns` maps each heading to what it shows of a row. One that begins with `>` is a number.
export function table(columns, rows) {
  const entries = Object.entries(columns);
  const attributesOf = name => (name.startsWith(">") ? { class: "number" } : {});
  return el("table", {},
    el("thead", {}, el("tr", {}, entries.map(([name]) =>
      el("th", { scope: "col", ...attributesOf(name) }, name.replace(">", ""))))),
    el("tbody", {}, rows.map(row => el("tr", {}, entries.map(([name, show]) =>
      el("td", attributesOf(name), show(row)))))));
}

export function gauge(value, max, text) {
  return [el("meter", { value, max: max || 1, "aria-hidden": "true" }), text];
}

// A word with a mark, so that its colour is never the only sign.
export function verdict(isGood, text) {
  return el("span", { class: isGood ? "good" : "bad" }, `${isGood ? "✓" : "✕"} ${text}`);
}

// Steps through a long list. `first` is the index of the first row to show.
export class Pager {
  constructor(onTurn) {
    const turn = by => () => {
      this.first = Math.max(this.first + by, 0);
      onTurn();
    };
    this.first = 0;
    this.text = el("span");
    this.back = button("Previous", turn(-PAGE_ROWS));
    this.next = button("Next", turn(PAGE_ROWS));
    this.element = el("span", { class: "group", hidden: "" }, this.text, this.back, this.next);
  }

  setTotal(total) {
    if (this.first >= total) this.first = Math.max(Math.ceil(total / PAGE_ROWS) - 1, 0) * PAGE_ROWS;
    const end = Math.min(this.first + PAGE_ROWS, total);
    this.element.hidden = total <= PAGE_ROWS;
    this.text.textContent = `${number(this.first + 1)} to ${number(end)} of ${number(total)}`;
    this.back.disabled = this.first === 0;
    this.next.disabled = end === total;
  }

  cut(rows) {
    this.setTotal(rows.length);
    return rows.slice(this.first, this.first + PAGE_ROWS);
  }
}
