// A quantity against time, under a timeline and on its axis.
import { Surface } from "./surface.js";

const MARGIN_PIXELS = 26;

export class Plot extends Surface {
  // `ceiling` is the value at the top.
  constructor(timeline, title, ceiling, ceilingText) {
    super(timeline.axis, { role: "img", "aria-label": `${title}, against time` });
    Object.assign(this, { timeline, title, ceiling, ceilingText, steps: [] });
    this.element.classList.add("plot");
  }

  // `steps` are [time, value] in order of time.
  show(steps) {
    Object.assign(this, { steps, left: this.timeline.left });
    this.redraw();
    return this;
  }

  // The mean over each column of pixels.
  columns() {
    const means = new Float64Array(Math.max(Math.ceil(this.width - this.left), 0));
    const columnOf = timeS =>
      Math.min(Math.max((timeS - this.axis.startS) / this.axis.spanS, 0), 1) * means.length;
    this.steps.forEach(([timeS, value], i) => {
      const from = columnOf(timeS);
      const until = columnOf(i + 1 < this.steps.length ? this.steps[i + 1][0] : Infinity);
      for (let column = Math.floor(from); column < until; column++) {
        means[column] += value * (Math.min(until, column + 1) - Math.max(from, column));
      }
    });
    return means;
  }

  paint() {
    const { context, theme, left } = this;
    const floor = this.height - 1;
    const line = new Path2D();
    this.columns().forEach((mean, column) =>
      line.lineTo(left + column, floor - mean / this.ceiling * (floor - MARGIN_PIXELS)));
    this.paintGrid(MARGIN_PIXELS);
    this.fill(theme.grid, left, MARGIN_PIXELS, this.width, 1);
    context.strokeStyle = context.fillStyle = theme.accent;
    context.stroke(line);
    line.lineTo(this.width, floor);
    line.lineTo(left, floor);
    context.globalAlpha = 0.2;
    context.fill(line);
    context.globalAlpha = 1;
    this.fill(theme.line, left - 1, 0, 1, this.height);
    this.write(this.title, left + 8, MARGIN_PIXELS / 2, theme.ink);
    this.write(this.ceilingText, left - 10, MARGIN_PIXELS, theme.muted, "right");
    this.write("0", left - 10, floor - 7, theme.muted, "right");
  }
}
