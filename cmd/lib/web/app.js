// The live page: which view is shown, what is chosen, and whether all that is fresh.
import { Poll, get, session } from "./api.js";
import { jobAccount, reservationAccount, showPanel } from "./details.js";
import { el, note, replace, themeButton } from "./dom.js";
import { clock, duration, number, zoneName } from "./format.js";
import { isJob } from "./layout.js";
import { overview } from "./overview.js";
import { isSame } from "./timeline.js";
import { configurationView, nodesView, queueView, replicasView, sharesView } from "./views.js";

const LATE_MS = 8000;
const LAG_ENTRIES_MAX = 1000;
const WHY_KEPT_MS = 60000;
const WHY_PAUSE_PER_ANSWER = 60;

const find = selector => document.querySelector(selector);
const page = { choose, reload: () => viewPoll.start() };
const views = {
  timeline: { title: "Timeline", ...overview(page) },
  queue: { title: "Queue", ...queueView(page) },
  nodes: { title: "Nodes", ...nodesView() },
  shares: { title: "Shares and limits", ...sharesView(page) },
  replicas: { title: "Replicas", ...replicasView() },
  configuration: { title: "Configuration", ...configurationView() },
};
const { timeline } = views.timeline;

let view = views.timeline;
let cluster = null;
let lastWhy = {};

// Views

function showOnly(element) {
  if (find("main").firstChild !== element) find("main").replaceChildren(element);
}

// The timeline is loaded once whatever the view, because it tells the cluster's time zone.
async function loadView() {
  if (!timeline.data && view !== views.timeline) views.timeline.show(await views.timeline.load());
  return view.load();
}

const viewPoll = new Poll(loadView, data => {
  view.show(data);
  showOnly(view.element);
  view.shownMs = Date.now();
  queueMicrotask(showFreshness);
}, failure => showOnly(el("section", { class: "card" }, note(
  failure.status === 401 && !session.token ? "This view needs a token. Use Sign in, above."
    : `This view cannot be shown: ${failure.message}.`))));

function openView() {
  const name = location.hash.slice(1);
  view = Object.keys(views).includes(name) ? views[name] : views.timeline;
  replace(find("nav"), Object.entries(views).map(([key, each]) => el("a",
    { href: `#${key}`, "data-key": key, ...(each === view && { "aria-current": "page" }) },
    each.title)));
  showOnly(view.element);
  viewPoll.start();
}

// The chosen job or reservation

// An explanation costs the scheduler a forecast, so it is asked for seldom.
async function explain(job, id) {
  const askedMs = Date.now();
  const ageMs = askedMs - lastWhy.askedMs;
  const isOld = lastWhy.reason !== job.reason || ageMs > WHY_KEPT_MS;
  if (lastWhy.id !== id || lastWhy.state !== job.state ||
      (isOld && ageMs > WHY_PAUSE_PER_ANSWER * lastWhy.tookMs)) {
    const why = await get(`why/${id}`);
    lastWhy = { id, state: job.state, reason: job.reason, why, askedMs };
    lastWhy.tookMs = Date.now() - askedMs;
  }
  return lastWhy.why;
}

async function loadChosen() {
  const { chosen, data } = timeline;
  const id = encodeURIComponent(chosen.id);
  if (!isJob(chosen)) return reservationAccount((await get(`reservations/${id}?stale`))[0], data);
  const [job] = await get(`jobs/${id}?stale`);
  const isWaiting = ["queued", "held", "waiting"].includes(job.state);
  const bar = data.jobs.find(each => isSame(each, chosen));
  return jobAccount(job, isWaiting && await explain(job, id), bar, data.rows);
}

function showChosen(content) {
  showPanel(find("aside"), timeline.chosen, content, () => choose(null));
}

const chosenPoll = new Poll(loadChosen, showChosen,
  failure => showChosen(el("p", {}, failure.message)));

function choose(bar) {
  if (!bar && find("aside").contains(document.activeElement)) find("nav [aria-current]").focus();
  timeline.chosen = bar;
  timeline.redraw();
  chosenPoll.stop();
  find("aside").hidden = !bar;
  if (!bar) return;
  lastWhy = {};
  showChosen(el("p", { class: "muted" }, "Loading…"));
  chosenPoll.start();
}

// Freshness

const clusterPoll = new Poll(() => get("cluster"), status => {
  cluster = status;
  find("#cluster").textContent = status.name;
  document.title = `${status.name} · Waka`;
}, () => {});

// Why what is shown may be out of date, or null.
function staleness() {
  const failed = [clusterPoll, viewPoll].find(poll => poll.failure && poll.failure.isPassing);
  if (failed) return failed.failure.message;
  if (Math.max(clusterPoll.lateMs, viewPoll.lateMs) > LATE_MS) return "answers are slow to come";
  if (!cluster) return null;
  const [leader, own] = [cluster.leader, session.replicaId].map(id =>
    cluster.replicas.find(replica => replica.id === id));
  if (!leader || leader.role !== "leader") return "the cluster has no leader";
  const lag = own ? own.lag : 0;
  return lag > LAG_ENTRIES_MAX ? `this replica is ${number(lag)} entries behind` : null;
}

let freshMs = 0;

function showFreshness() {
  const cause = staleness();
  if (!cause && view.shownMs) freshMs = view.shownMs;
  const since = freshMs ? ` It was last known to be right at ${clock(freshMs / 1000, true)}.` : "";
  replace(find("#warning"), cause && `What you see may be stale: ${cause}.${since} Trying again.`);
  find("#warning").hidden = !cause;
  document.body.classList.toggle("stale", Boolean(cause));
  const ageS = (Date.now() - freshMs) / 1000;
  const age = freshMs && ageS >= 5 ? `, ${duration(ageS)} old` : "";
  const isShown = view.shownMs && !viewPoll.failure;
  replace(find("#freshness"), (cause || isShown) && [
    el("b", { class: cause ? "bad" : "good" }, cause ? `✕ Stale${age}` : `● Live${age}`),
    el("span", { class: "muted" }, ` · ${zoneName()}`),
  ]);
}

// Signing in

function useToken(text) {
  session.token = text.replace(/[^!-~]/g, "");
  location.reload();
}

function offerSignIn() {
  const [dialog, input] = [find("dialog"), find("#token")];
  find("#sign-in").textContent = session.token ? "Sign out" : "Sign in";
  find("#sign-in").onclick = () => (session.token ? useToken("") : dialog.showModal());
  find("#cancel").onclick = () => dialog.close();
  find("#use-token").onclick = () => useToken(input.value);
  input.onkeydown = event => {
    if (event.key === "Enter") useToken(input.value);
  };
}

find("header").append(themeButton());
offerSignIn();
addEventListener("hashchange", openView);
addEventListener("keydown", event => {
  if (event.key === "Escape") choose(null);
});
document.addEventListener("visibilitychange", () => {
  clusterPoll.start();
  viewPoll.start();
});
openView();
clusterPoll.start();
setInterval(showFreshness, 500);
