// The side panel's account of one job or reservation.
import { button, el, facts, replace, toolbar } from "./dom.js";
import { count, duration, instant, number } from "./format.js";
import { amountsOf, isJob, jobsInside, procsOf } from "./layout.js";

const STRIPS_NAMED_MAX = 8;

function heading(text) {
  return el("h3", {}, text);
}

function list(items) {
  return el("ul", {}, items.map(item => el("li", {}, item)));
}

function nodesText(bar, rows) {
  const names = bar.strips.filter(([first]) => rows[first].band === "node").map(([first, length]) =>
    (length > 1 ? `${rows[first].name} to ${rows[first + length - 1].name}` : rows[first].name));
  const more = names.splice(STRIPS_NAMED_MAX).length ? ", …" : "";
  return names.join(", ") + more;
}

function holdings(bar, rows) {
  const licences = bar.strips.filter(([first]) => rows[first].band === "pool");
  return [
    ["Nodes", nodesText(bar, rows)],
    ["Processors", number(procsOf(bar, rows))],
    ["Licences", licences.map(([first, , amount]) => `${amount} ${rows[first].name}`).join(", ")],
  ];
}

// What a timeline alone can tell.
export function barFacts(bar, rows) {
  const hasEnd = bar.end_s < Infinity;
  return facts([
    ["Name", bar.name], ["User", bar.user], ["Class", bar.class], ...holdings(bar, rows),
    ["From", instant(bar.start_s)], ["Until", hasEnd ? instant(bar.end_s) : "no end"],
    ["Length", hasEnd && duration(bar.end_s - bar.start_s)],
  ]);
}

// `why` is what `waka why --json` prints.
function explanation(why) {
  const start = why.start_s ? `Expected start: ${instant(why.start_s)}.`
    : why.never_starts ? "It will not start unless something changes."
      : "Its start cannot be worked out yet.";
  return [
    heading("Why it waits"),
    el("p", {}, el("b", {}, why.reason)),
    why.rank && el("p", {}, `It is number ${number(why.rank)} in the queue, with priority ` +
      `${number(why.priority)}.`),
    list(Object.entries(why.nodes || {})
      .map(([cause, nodes]) => `${count(nodes, "node")} ${cause}`)),
    el("p", {}, start),
    why.starts_now_within_s &&
      el("p", {}, `With a walltime of ${duration(why.starts_now_within_s)} or less it starts now.`),
  ];
}

// `bar` and `why` may be missing.
export function jobAccount(job, why, bar, rows) {
  return [
    facts([
      ["Name", job.name], ["State", job.state], ["User", job.user], ["Class", job.class],
      ["Reservation", job.reservation], ...(bar ? holdings(bar, rows) : []),
      ["Walltime", job.walltime_s && duration(job.walltime_s)],
      ["Submitted", instant(job.submitted_s)], ["Started", instant(job.started_s)],
      ["Ends by", bar && bar.kind === "running" && bar.end_s < Infinity && instant(bar.end_s)],
      ["Ended", instant(job.ended_s)], ["Outcome", job.outcome?.replaceAll("_", " ")],
      ["Exit status", job.exit_status], ["Note", job.note],
    ]),
    why && why.reason && explanation(why),
  ];
}

function useText(data, id) {
  const window = data.bars.find(bar => !isJob(bar) && bar.id === id &&
    bar.start_s <= data.now_s && data.now_s < bar.end_s);
  if (!window) return "It is not in force now.";
  const free = amountsOf(window);
  const jobs = jobsInside(data, id).filter(job => job.kind === "running");
  for (const job of jobs) {
    amountsOf(job).forEach((amount, row) => {
      if (free.has(row)) free.set(row, Math.max(free.get(row) - amount, 0));
    });
  }
  const totals = new Map();
  amountsOf(window).forEach((amount, row) => {
    const name = data.rows[row].band === "pool" ? data.rows[row].name : "processors";
    const [used, held] = totals.get(name) || [0, 0];
    totals.set(name, [used + amount - free.get(row), held + amount]);
  });
  const parts = [...totals]
    .map(([name, [used, held]]) => `${number(used)} of ${number(held)} ${name}`);
  return `In use now: ${parts.join(", ")}, by ${count(jobs.length, "job")}.`;
}

export function reservationAccount(reservation, data) {
  const bar = data.bars.find(each => !isJob(each) && each.id === reservation.id);
  const { acl = [], flags = [], nodes_down: down = [] } = reservation;
  return [
    facts([
      ["State", reservation.state], ["When", reservation.window],
      ...(bar ? holdings(bar, data.rows) : []),
      ["Owner", reservation.owner], ["Flags", flags.join(", ")],
      ["Out of service", down.length > 0 && count(down.length, "node")],
      ["Short of", reservation.tasks_short > 0 && count(reservation.tasks_short, "task")],
    ]),
    heading("Who may use it"),
    acl.length ? list(acl.map(entry => el("code", {}, entry))) : el("p", {}, "Nobody."),
    heading("Use"),
    el("p", {}, useText(data, reservation.id)),
    heading("History"),
    list(reservation.history.map(change => [
      el("div", { class: "muted" }, instant(change.time_s)),
      `${change.cause}${change.actor ? ` by ${change.actor}` : ""}: ${change.effect}`,
    ])),
  ];
}

export function showPanel(aside, bar, content, close) {
  aside.hidden = false;
  const title = `${isJob(bar) ? "Job" : "Reservation"} ${bar.id}`;
  replace(aside, toolbar(el("h2", {}, title), button("Close", close)), content);
}
