// The first view: the cluster's figures and its timeline.
import { get } from "./api.js";
import { Axis, roundUp } from "./axis.js";
import { el, note, replace, tile } from "./dom.js";
import { HOUR_S, MINUTE_S, number, plural, setZone } from "./format.js";
import { layOut, procsOf, utilisation } from "./layout.js";
import { Plot } from "./plot.js";
import { steer } from "./steering.js";
import { Timeline } from "./timeline.js";
import { Controls, legend } from "./toolbar.js";

const SHARE_OF_PAST = 0.12;
// With more, the eye cannot add up the rows, so a plot does.
const UNSUMMED_NODES_MAX = 64;

// Far enough to see nearly every job end and every planned one begin. The odd long job runs off.
function secondsAhead(data) {
  const ends = Float64Array.from(data.jobs.filter(bar =>
    (bar.kind === "running" || bar.kind === "planned") && bar.end_s < Infinity), bar => bar.end_s);
  if (!ends.length) return 24 * HOUR_S;
  const endS = ends.sort()[Math.floor(ends.length * 0.95)];
  const lastS = data.jobs.reduce((last, bar) => Math.max(last, bar.start_s), endS);
  const seconds = Math.max(lastS - data.now_s, 2 * MINUTE_S);
  const stepS = roundUp(seconds / 6);
  return (Math.floor(seconds / stepS) + 1) * stepS;
}

function figures(data) {
  const ofKind = kind => data.bars.filter(bar => bar.kind === kind);
  const procsIn = bars => bars.reduce((sum, bar) => sum + procsOf(bar, data.rows), 0);
  const nodes = data.bands.node;
  const out = [...ofKind("down"), ...ofKind("offline")];
  const procs = nodes.reduce((sum, row) => sum + row.capacity, 0);
  const used = procsIn(ofKind("running"));
  const tally = (total, noun, words) => tile(number(total), `${plural(total, noun)} ${words}`);
  const reservations = ofKind("reservation").filter(bar => bar.end_s > data.now_s);
  return [
    tile(`${procs ? Math.round(100 * used / procs) : 0}%`, `of ${number(procs)} processors in use`),
    tally(ofKind("running").length, "job", "running"),
    tally(data.waiting_jobs, "job", data.paused ? "waiting; scheduling is paused" : "waiting"),
    tile(`${number(nodes.length - out.length)} of ${number(nodes.length)}`, "nodes in service"),
    tally(new Set(reservations.map(bar => bar.id)).size, "reservation", ""),
  ];
}

function hint(data) {
  if (!data.bands.node.length) return "No nodes yet. Each appears when its agent starts.";
  if (data.bars.length) return "";
  return data.waiting_jobs ? "Nothing is running or planned. The queue says why jobs wait."
    : ["Nothing is running or planned. Try ",
      el("code", {}, "echo sleep 60 | qsub -l walltime=5:00")];
}

export function overview(page) {
  const timeline = new Timeline(new Axis());
  const controls = new Controls([timeline]);
  const plot = new Plot(timeline, "Processors held by these jobs", 100, "100%");
  plot.element.hidden = true;
  const tiles = el("div", { class: "tiles" });
  const message = timeline.element.appendChild(note("Loading…"));
  steer(timeline, page.choose);
  return {
    timeline,
    element: el("div", { class: "view" }, tiles,
      el("section", { class: "card fill" },
        controls.element, timeline.element, plot.element, legend(true))),
    load: () => get("timeline?stale"),
    show(data) {
      setZone(data.time_zone);
      timeline.show(layOut(data));
      const spanS = secondsAhead(data) / (1 - SHARE_OF_PAST);
      timeline.axis.setHome(data.now_s - SHARE_OF_PAST * spanS, spanS);
      plot.element.hidden = data.bands.node.length <= UNSUMMED_NODES_MAX;
      plot.show(utilisation(data));
      controls.update();
      replace(tiles, figures(data));
      replace(message, hint(data));
    },
  };
}
