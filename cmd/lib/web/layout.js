// From a timeline's JSON to boxes. Pools and nodes are separate bands; within a band a box's top
// and bottom are in rows, so that jobs which share a node share its row by their processors.

// A reservation wider than this is drawn as one box, even if it has only a part of each node.
const SHARED_ROWS_MAX = 64;

export function isJob(bar) {
  return bar.user !== undefined;
}

// Gives each piece of one row the first free places, which may be several.
function pack(pieces, row, fromBottom, boxes) {
  let taken = [];
  pieces.sort((a, b) => a.bar.start_s - b.bar.start_s);
  for (const { bar, amount } of pieces) {
    taken = taken.filter(place => place.bar.end_s > bar.start_s);
    const found = [];
    let left = amount;
    let at = 0;
    for (const next of [...taken, { from: row.capacity, to: row.capacity }]) {
      const size = Math.min(next.from - at, left);
      if (size > 0) found.push({ bar, from: at, to: at + size });
      left -= Math.max(size, 0);
      at = Math.max(at, next.to);
    }
    if (left > 0) found.push({ bar, from: Math.max(row.capacity - left, 0), to: row.capacity });
    for (const { from, to } of found) {
      const [top, bottom] = fromBottom ? [row.capacity - to, row.capacity - from] : [from, to];
      boxes.push({
        bar, band: row.band,
        top: row.place + top / row.capacity, bottom: row.place + bottom / row.capacity,
      });
    }
    taken = taken.concat(found).sort((a, b) => a.from - b.from);
  }
}

function boxesOf(bars, rows, areReservations) {
  const boxes = [];
  const shared = new Map();
  for (const bar of bars) {
    for (const [first, length, amount] of bar.strips) {
      const isWide = areReservations && length > SHARED_ROWS_MAX;
      let box = null;
      for (const row of rows.slice(first, first + length)) {
        if (amount >= row.capacity || isWide || (areReservations && !amount)) {
          if (!box) boxes.push(box = { bar, band: row.band, top: row.place });
          box.bottom = row.place + 1;
        } else {
          box = null;
          if (!shared.has(row)) shared.set(row, []);
          shared.get(row).push({ bar, amount: Math.max(amount, 1) });
        }
      }
    }
  }
  shared.forEach((pieces, row) => pack(pieces, row, areReservations, boxes));
  return boxes;
}

// Completes `data` in place, and returns it.
export function layOut(data) {
  data.bands = { pool: [], node: [] };
  for (const row of data.rows) {
    row.band = row.kind;
    row.place = data.bands[row.kind].push(row) - 1;
  }
  for (const bar of data.bars) bar.end_s = bar.end_s || Infinity;
  const select = test => data.bars.filter(test);
  data.jobs = select(isJob);
  data.boxes = [
    boxesOf(select(bar => bar.kind === "reservation"), data.rows, true),
    boxesOf(select(bar => bar.kind === "down" || bar.kind === "offline"), data.rows, false),
    boxesOf(data.jobs, data.rows, false),
  ].flat();
  return data;
}

// The processors that a bar holds.
export function procsOf(bar, rows) {
  return bar.strips.reduce((sum, [first, length, amount]) =>
    sum + (rows[first].band === "node" ? length * amount : 0), 0);
}

// The percentage of all processors that jobs hold, as [time, value] at each change.
export function utilisation(data) {
  const procs = data.bands.node.reduce((sum, row) => sum + row.capacity, 0);
  const changes = new Map();
  for (const bar of data.jobs) {
    const held = procsOf(bar, data.rows);
    changes.set(bar.start_s, (changes.get(bar.start_s) || 0) + held);
    changes.set(bar.end_s, (changes.get(bar.end_s) || 0) - held);
  }
  let used = 0;
  return [...changes].sort((a, b) => a[0] - b[0])
    .map(([timeS, change]) => [timeS, 100 * (used += change) / procs]);
}

// How much a bar holds on each row, by the row's index.
export function amountsOf(bar) {
  const amounts = new Map();
  for (const [first, length, amount] of bar.strips) {
    for (let row = first; row < first + length; row++) amounts.set(row, amount);
  }
  return amounts;
}

// The jobs that name a reservation, or are on what it holds while it is in force.
export function jobsInside(data, id) {
  const windows = data.bars.filter(bar => bar.kind === "reservation" && bar.id === id);
  const shareRows = (a, b) => a.strips.some(([first, length]) =>
    b.strips.some(([other, otherLength]) => first < other + otherLength && other < first + length));
  return data.jobs.filter(job =>
    job.reservation === id || id.startsWith(`${job.reservation}.`) ||
    windows.some(bar => bar.start_s < job.end_s && job.start_s < bar.end_s && shareRows(bar, job)));
}
