// The views that are tables. Each has an element, and loads and shows its data when it is told to.
// `page` lets one ask to be loaded again, and choose a job.
import { get, session } from "./api.js";
import { el, field, link, note, replace, spacer, tile, toolbar } from "./dom.js";
import { count, duration, instant, number, size } from "./format.js";
import { PAGE_ROWS, Pager, gauge, table, verdict } from "./tables.js";

const VERSIONS_SHOWN = 50;

function card(title, controls, body) {
  return el("section", { class: "card" }, toolbar(el("h2", {}, title), controls), body);
}

function view(...children) {
  return el("div", { class: "view" }, children);
}

export function queueView(page) {
  const pager = new Pager(page.reload);
  const restart = () => {
    pager.first = 0;
    page.reload();
  };
  const [user, queue] = ["User", "Class"].map(name => field(name, restart, { placeholder: "any" }));
  const isFiltered = () => user.input.value || queue.input.value;
  const body = el("div");
  const columns = {
    ">Place": job => number(job.rank),
    Job: job => link(job.id, () => page.choose(job)),
    Name: job => job.name,
    User: job => job.user,
    Class: job => job.class,
    ">Procs": job => number(job.procs),
    ">Walltime": job => duration(job.walltime_s),
    ">Priority": job => number(job.priority),
    "Why it waits": job => job.reason,
    "Planned start": job => instant(job.start_s),
  };
  return {
    element: view(
      card("Waiting jobs, in the scheduler's order", [user, queue, pager.element], body)),
    load: () => get(`queue?${new URLSearchParams({
      user: user.input.value.trim(), class: queue.input.value.trim(),
      skip: pager.first, count: PAGE_ROWS,
    })}`),
    show({ total, jobs }) {
      pager.setTotal(total);
      replace(body, total ? table(columns, jobs)
        : note(`No ${isFiltered() ? "such " : ""}job is waiting.`));
    },
  };
}

export function nodesView() {
  let nodes = [];
  const pager = new Pager(render);
  const search = field("Find", null, { oninput: render, placeholder: "name, state…" });
  const tiles = el("div", { class: "tiles" });
  const body = el("div");
  const isOut = node => !["idle", "busy", "full"].includes(node.state);
  const columns = {
    Node: node => node.name,
    State: node => (isOut(node) ? verdict(false, node.state) : node.state),
    "Processors in use": ({ procs_used: used, procs }) => gauge(used, procs, `${used} of ${procs}`),
    "Memory in use": node => `${size(node.memory_used_mb)} of ${size(node.memory_mb)}`,
    ">Jobs": node => node.jobs.length,
    Other: node => Object.entries(node.gres)
      .map(([name, gres]) => `${gres.used} of ${gres.count} ${name}`).join(", "),
    Features: node => node.features.join(", "),
    Note: node => node.note,
  };
  function render() {
    const wanted = search.input.value.trim().toLowerCase();
    const found = nodes.filter(node => [node.name, node.state, node.note, ...node.features]
      .some(text => text.toLowerCase().includes(wanted)));
    const rows = pager.cut(found);
    replace(body, rows.length ? table(columns, rows) : note("There is no such node."));
  }
  return {
    element: view(tiles, card("Nodes", [search, pager.element], body)),
    load: () => get("nodes?stale"),
    show(all) {
      nodes = all;
      const states = new Map();
      all.forEach(node => states.set(node.state, (states.get(node.state) || 0) + 1));
      replace(tiles, [...states].sort().map(([state, total]) => tile(number(total), state)));
      render();
    },
  };
}

function quotaTable(quotas) {
  const formats = { mb: size, seconds: duration, count: number };
  const amount = (quota, value) => formats[quota.unit](value);
  const addsUp = quota => quota.scope !== "each job";
  return table({
    Limit: quota => quota.name,
    On: quota => quota.subject,
    Counts: quota => quota.scope,
    Used: quota => addsUp(quota) && gauge(quota.used, quota.hard, amount(quota, quota.used)),
    ">Reserved": quota => addsUp(quota) && amount(quota, quota.reserved),
    ">Soft": quota => amount(quota, quota.soft),
    ">Hard": quota => amount(quota, quota.hard),
    "Set at": quota => quota.origin,
  }, quotas);
}

export function sharesView(page) {
  const pager = new Pager(page.reload);
  const user = field("User", page.reload, { placeholder: "name" });
  const [limits, shares] = [el("div"), el("div")];
  function showLimitsOf(name) {
    user.input.value = name;
    page.reload();
  }
  const columns = {
    Kind: account => account.kind,
    Name: ({ kind, name }) => (kind === "user" ? link(name, () => showLimitsOf(name)) : name),
    "Share of recent use": ({ percent }) => gauge(percent, 100, `${percent.toFixed(1)}%`),
    ">Target (%)": account => account.target,
  };
  return {
    element: view(card("Limits", user, limits), card("Fairshare", pager.element, shares)),
    async load() {
      const name = user.input.value.trim();
      const quotas = name ? await get(`quota/${encodeURIComponent(name)}?stale`) : null;
      return { quotas, fairshare: await get("fairshare?stale") };
    },
    show({ quotas, fairshare }) {
      replace(limits, !quotas ? note("Type a user's name to see each limit on their jobs.")
        : quotas.length ? quotaTable(quotas) : note("No limit applies."));
      const accounts = [...fairshare.credentials].sort((a, b) =>
        b.kind.localeCompare(a.kind) || b.percent - a.percent);
      replace(shares, !fairshare.policy ? note("Fairshare is off: FSPOLICY is not set.") : [
        note(`Use is ${fairshare.policy}, over ${count(fairshare.windows.length, "window")} of ` +
          `${duration(fairshare.interval_s)}, with a decay of ${fairshare.decay}.`),
        table(columns, pager.cut(accounts)),
      ]);
    },
  };
}

export function replicasView() {
  const element = view();
  const columns = {
    Replica: ({ id }) => `${id}${id === session.replicaId ? " (serves this page)" : ""}`,
    Role: ({ role, version }) => verdict(Boolean(version), role),
    Address: replica => replica.address,
    ">Entries behind": ({ lag }) => lag !== null && number(lag),
    Version: replica => replica.version,
    ">Free disk": replica => replica.free_disk_mb !== null && size(replica.free_disk_mb),
    Warnings: replica => replica.warnings.join("; "),
  };
  return {
    element,
    load: () => get("cluster"),
    show(status) {
      const up = status.replicas.filter(replica => replica.version).length;
      replace(element,
        el("div", { class: "tiles" },
          tile(status.leader ? `Replica ${status.leader}` : "Nobody", `leads term ${status.term}`),
          tile(`${up} of ${status.replicas.length}`, "replicas up"),
          tile(status.failures_tolerated, "more can fail")),
        card("Replicas", null, table(columns, status.replicas)));
    },
  };
}

function versionCard(version, isInForce) {
  const lines = version.diff.trimEnd().split("\n").map(line =>
    el({ "+": "ins", "-": "del" }[line[0]] || "div", {}, line));
  return card(`Version ${version.version}${isInForce ? ", in force" : ""}`,
    [spacer(), el("span", { class: "muted" },
      `${version.cause} · ${version.author} · ${instant(version.applied)}`)],
    el("pre", { tabindex: 0 }, lines));
}

export function configurationView() {
  const element = view();
  return {
    element,
    load: () => get(`config/log?stale&count=${VERSIONS_SHOWN}`),
    show: versions => replace(element,
      versions.map((version, i) => versionCard(version, i === 0)),
      !versions.length && note("No configuration has been applied, so the defaults hold."),
      versions.length === VERSIONS_SHOWN && note("`waka config log` has the earlier versions.")),
  };
}
