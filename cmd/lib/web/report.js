// The page of `waka sim --html`, whose data is in the file itself.
import { Axis } from "./axis.js";
import { barFacts, showPanel } from "./details.js";
import { el, spacer, themeButton, tile, toolbar } from "./dom.js";
import { MINUTE_S, duration, number, setZone, zoneName } from "./format.js";
import { layOut, utilisation } from "./layout.js";
import { Plot } from "./plot.js";
import { steer } from "./steering.js";
import { Timeline } from "./timeline.js";
import { Controls, legend } from "./toolbar.js";

const FIGURES = {
  started: ["jobs started", number],
  never_started: ["never started", number],
  refused: ["refused", number],
  mean_wait_s: ["mean wait", duration],
  max_wait_s: ["longest wait", duration],
  utilisation_percent: ["utilisation", percent => `${percent.toFixed(1)}%`],
  preemptions: ["preemptions", number],
  failed_expectations: ["failed expectations", number],
};

const runs = [...document.querySelectorAll("script[type='application/json']")]
  .map(script => layOut(JSON.parse(script.textContent)));
const axis = new Axis();
const timelines = runs.map(() => new Timeline(axis));
const aside = el("aside", { "aria-label": "Details", "aria-live": "polite", hidden: "" });

// It is marked in both runs, so that one can see where the other policy put it.
function choose(bar, run) {
  for (const timeline of timelines) {
    timeline.chosen = bar;
    timeline.redraw();
  }
  aside.hidden = !bar;
  if (!bar) return;
  const accounts = runs.map(each => {
    const bars = each === run ? [bar] : each.jobs.filter(job => job.id === bar.id).slice(-1);
    return bars.map(found => [el("h3", {}, each.title), barFacts(found, each.rows)]);
  });
  showPanel(aside, bar, accounts, () => choose(null));
}

function panel(run, timeline, mostWaiting) {
  timeline.show(run);
  steer(timeline, bar => choose(bar, run));
  const tiles = Object.entries(FIGURES).filter(([key]) => key in run.figures)
    .map(([key, [label, format]]) => tile(format(run.figures[key]), label));
  return el("section", { class: "card fill" },
    toolbar(el("h2", {}, run.title)), el("div", { class: "tiles" }, tiles), timeline.element,
    new Plot(timeline, "Processors in use", 100, "100%").show(utilisation(run)).element,
    new Plot(timeline, "Jobs waiting", mostWaiting, number(mostWaiting)).show(run.waiting).element);
}

setZone(runs[0].time_zone);
const mostWaiting = runs.flatMap(run => run.waiting)
  .reduce((most, [, jobs]) => Math.max(most, jobs), 1);
const controls = new Controls(timelines);
document.body.append(
  el("header", {}, el("h1", {}, "Waka", el("span", {}, "simulation")), spacer(),
    el("span", { class: "muted" }, zoneName()), themeButton()),
  el("div", { class: "workspace" },
    el("main", {},
      el("div", { class: "card" }, controls.element, legend(false)),
      el("div", { class: "panels" }, runs.map((run, i) => panel(run, timelines[i], mostWaiting)))),
    aside));
controls.update();

const startS = Math.min(...runs.map(run => run.start_s));
const spanS = Math.max(...runs.map(run => run.end_s - startS), MINUTE_S);
axis.setHome(startS, 1.05 * spanS);
addEventListener("keydown", event => {
  if (event.key === "Escape") choose(null);
});
