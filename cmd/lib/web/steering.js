// Moving about a timeline, and choosing what is on it, by pointer and by keyboard.
import { el } from "./dom.js";
import { instant } from "./format.js";
import { isJob } from "./layout.js";
import { KIND_NAMES } from "./paint.js";
import { isSame, labelOf } from "./timeline.js";

export const ZOOM_STEP = 1.6;
const DRAG_PIXELS_MIN = 4;

export function canBeChosen(bar) {
  return isJob(bar) || bar.kind === "reservation";
}

function showTip(tip, timeline, x, y) {
  const bar = timeline.barAt(x, y);
  tip.hidden = !bar;
  timeline.canvas.style.cursor = bar && canBeChosen(bar) ? "pointer" : "grab";
  if (!bar) return;
  const end = bar.end_s < Infinity ? `to ${instant(bar.end_s)}` : "with no end";
  tip.textContent = `${KIND_NAMES[bar.kind]}: ${labelOf(bar)}\n${instant(bar.start_s)} ${end}`;
  tip.style.left = `${Math.max(Math.min(x + 12, timeline.width - 330), 0)}px`;
  tip.style.top = `${y + 80 > timeline.height ? y - 70 : y + 16}px`;
}

function followPointer(timeline, choose) {
  const { canvas, axis } = timeline;
  const tip = timeline.element.appendChild(el("div", { class: "tip", hidden: "" }));
  const across = () => timeline.width - timeline.left;
  const down = () => timeline.bands.node.height;
  let grip = null;
  canvas.onpointerdown = event => {
    grip = { x: event.offsetX, y: event.offsetY, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
    if (!grip) {
      showTip(tip, timeline, x, y);
    } else if (timeline.bands &&
               (grip.hasMoved || Math.hypot(x - grip.x, y - grip.y) >= DRAG_PIXELS_MIN)) {
      tip.hidden = true;
      axis.pan((grip.x - x) / across());
      timeline.panRows((grip.y - y) / down());
      grip = { x, y, hasMoved: true };
    }
  };
  canvas.onpointerup = event => {
    const bar = timeline.barAt(event.offsetX, event.offsetY);
    if (grip && !grip.hasMoved) choose(bar && canBeChosen(bar) ? bar : null);
    grip = null;
  };
  canvas.onpointercancel = canvas.onpointerleave = () => {
    tip.hidden = true;
    grip = null;
  };
  canvas.onwheel = event => {
    if (!timeline.bands) return;
    event.preventDefault();
    tip.hidden = true;
    const factor = 2 ** (-(event.deltaY || event.deltaX) / 300);
    if (event.shiftKey || event.offsetX < timeline.left) {
      timeline.zoomRows(factor, (event.offsetY - timeline.bands.node.top) / down());
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      axis.pan(event.deltaX / across());
    } else {
      axis.zoom(factor, (event.offsetX - timeline.left) / across());
    }
  };
}

// Among what is in view and passes the filter, from the top down.
function neighbourOfChosen(timeline, step) {
  const inOrder = [...timeline.drawn].sort((a, b) => a.y - b.y || a.x - b.x).map(box => box.bar)
    .filter(bar => canBeChosen(bar) && (!timeline.matches || timeline.matches.has(bar)));
  const bars = [...new Map(inOrder.map(bar => [bar.id, bar])).values()];
  const place = bars.findIndex(bar => isSame(bar, timeline.chosen));
  return bars.at((place < 0 ? Math.min(step, 0) : place + step) % bars.length) || null;
}

function followKeys(timeline, choose) {
  const { axis } = timeline;
  const actions = {
    ArrowLeft: () => axis.pan(-0.15),
    ArrowRight: () => axis.pan(0.15),
    ArrowUp: () => timeline.panRows(-0.15),
    ArrowDown: () => timeline.panRows(0.15),
    "+": () => axis.zoom(ZOOM_STEP),
    "=": () => axis.zoom(ZOOM_STEP),
    "-": () => axis.zoom(1 / ZOOM_STEP),
    "]": () => timeline.zoomRows(ZOOM_STEP),
    "[": () => timeline.zoomRows(1 / ZOOM_STEP),
    Home: () => reset(timeline),
    n: () => choose(neighbourOfChosen(timeline, 1)),
    p: () => choose(neighbourOfChosen(timeline, -1)),
  };
  timeline.canvas.onkeydown = event => {
    const action = actions[event.key] || actions[event.key.toLowerCase()];
    if (!action || !timeline.bands || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}

export function reset(timeline) {
  Object.assign(timeline, { firstRow: 0, magnification: 1 });
  timeline.axis.goHome();
}

// `choose` is given a bar, or null.
export function steer(timeline, choose) {
  followPointer(timeline, choose);
  followKeys(timeline, choose);
}
