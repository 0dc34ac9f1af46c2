// The filters and zoom buttons above one or two timelines, and the legend below.
import { button, el, field, spacer, toolbar } from "./dom.js";
import { count } from "./format.js";
import { jobsInside } from "./layout.js";
import { KIND_NAMES, swatch } from "./paint.js";
import { ZOOM_STEP, reset } from "./steering.js";
import { readTheme } from "./surface.js";

const SUGGESTIONS_MAX = 500;

// A Set of bars, or null if nothing is asked for. Words match whole, but a job's name in part.
function matching(data, { job, user, queue, reservation }) {
  if (!job && !user && !queue && !reservation) return null;
  const windows = data.bars.filter(bar => reservation && bar.kind === "reservation" &&
    (bar.id === reservation || bar.id.startsWith(`${reservation}.`)));
  const ids = [...new Set(windows.map(bar => bar.id))];
  const jobs = (reservation ? ids.flatMap(id => jobsInside(data, id)) : data.jobs).filter(bar =>
    (!user || bar.user === user) && (!queue || bar.class === queue) &&
    (!job || bar.id === job || bar.id.startsWith(`${job}[`) ||
      (isNaN(job) && bar.name.includes(job))));
  return new Set([...windows, ...jobs]);
}

export class Controls {
  constructor(timelines) {
    this.timelines = timelines;
    this.fields = {};
    const filter = (key, label, placeholder) => {
      const list = el("datalist", { id: `choices-${key}` });
      const box = field(label, null, { list: list.id, placeholder, oninput: () => this.onInput() });
      this.fields[key] = { input: box.input, list };
      return [box, list];
    };
    const zoom = (name, action) => el("span", { class: "group" }, name,
      button("−", () => action(1 / ZOOM_STEP), { "aria-label": `${name}: zoom out` }),
      button("+", () => action(ZOOM_STEP), { "aria-label": `${name}: zoom in` }));
    const drawn = () => timelines.filter(timeline => timeline.bands);
    this.tally = el("span", { class: "muted", role: "status" });
    this.element = toolbar(
      filter("job", "Job", "id, name"), filter("user", "User", "any"),
      filter("queue", "Class", "any"), filter("reservation", "Reservation", "any"),
      this.tally, spacer(),
      el("span", { class: "group" },
        zoom("Time", factor => timelines[0].axis.zoom(factor, 0.25)),
        zoom("Nodes", factor => drawn().forEach(timeline => timeline.zoomRows(factor, 0))),
        button("Reset", () => timelines.forEach(reset))));
  }

  // Call when the timelines have new data.
  update() {
    const bars = this.timelines.flatMap(timeline => timeline.data.bars);
    this.suggest("user", bars.map(bar => bar.user));
    this.suggest("queue", bars.map(bar => bar.class));
    this.suggest("reservation", bars.map(bar => bar.kind === "reservation" && bar.id));
    this.filter();
  }

  suggest(key, names) {
    const entry = this.fields[key];
    const choices = [...new Set(names)].filter(Boolean).sort().slice(0, SUGGESTIONS_MAX);
    if (String(choices) === entry.choices) return;
    entry.choices = String(choices);
    entry.list.replaceChildren(...choices.map(value => el("option", { value })));
  }

  filter() {
    const wanted = Object.fromEntries(
      Object.entries(this.fields).map(([key, { input }]) => [key, input.value.trim()]));
    for (const timeline of this.timelines) {
      timeline.matches = timeline.data && matching(timeline.data, wanted);
      timeline.redraw();
    }
    const { matches } = this.timelines[0];
    const jobs = matches && new Set([...matches].filter(bar => bar.user).map(bar => bar.id));
    this.tally.textContent = jobs ? count(jobs.size, "job") : "";
  }

  onInput() {
    this.filter();
    for (const timeline of this.timelines) {
      const { matches } = timeline;
      if (matches && matches.size === 1) timeline.reveal([...matches][0]);
    }
  }
}

export function legend(isLive) {
  const names = isLive ? KIND_NAMES
    : { completed: "Job", suspended: "Job, until suspended", reservation: KIND_NAMES.reservation,
      down: "Node out of service" };
  const element = el("div", { class: "toolbar legend" });
  const fill = () => element.replaceChildren(
    ...Object.entries(names).map(([kind, name]) =>
      el("span", { class: "group" }, swatch(kind, readTheme(), isLive), name)),
    spacer(),
    el("span", {}, "A colour is a user. Drag to pan, scroll to zoom, click or press N to choose."));
  addEventListener("themechange", fill);
  fill();
  return element;
}
