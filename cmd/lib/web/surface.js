// A canvas with a time axis across it, which repaints at most once a frame.
import { el } from "./dom.js";

const FONT = "12px system-ui, sans-serif";
const COLOURS = [
  "card", "ink", "muted", "line", "grid", "accent", "bad", "reserved", "reserved-tint", "bad-tint",
  "job-tone", "edge-tone",
];

export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(COLOURS.map(key => [key, style.getPropertyValue(`--${key}`).trim()]));
}

// Gives the canvas a pixel for each of the screen's, and clears it.
export function prepare(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = FONT;
  context.textBaseline = "middle";
  return context;
}

// A subclass has paint(), and sets `left`, the width of the labels.
export class Surface {
  constructor(axis, attributes) {
    this.axis = axis;
    this.canvas = el("canvas", attributes);
    this.element = el("div", { class: "drawing" }, this.canvas);
    const redraw = () => this.redraw();
    new ResizeObserver(redraw).observe(this.element);
    axis.addEventListener("change", redraw);
    addEventListener("themechange", redraw);
  }

  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.width = this.element.clientWidth;
      this.height = this.element.clientHeight;
      if (!this.width) return;
      this.theme = readTheme();
      this.context = prepare(this.canvas, this.width, this.height);
      this.paint();
    });
  }

  // Kept near the canvas, so that a bar without an end is still a rectangle.
  xOf(timeS) {
    const x = this.left + (timeS - this.axis.startS) / this.axis.spanS * (this.width - this.left);
    return Math.round(Math.min(Math.max(x, this.left - 4), this.width + 4));
  }

  fill(colour, x, y, width, height) {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
  }

  write(text, x, y, colour, align = "left") {
    this.context.fillStyle = colour;
    this.context.textAlign = align;
    this.context.fillText(text, x, y);
  }

  // Returns the ticks, each with its x.
  paintGrid(top) {
    const ticks = this.axis.ticks(this.width - this.left);
    for (const tick of ticks) {
      tick.x = this.xOf(tick.timeS);
      this.fill(this.theme[tick.isStrong ? "line" : "grid"], tick.x, top, 1, this.height - top);
    }
    return ticks;
  }
}
