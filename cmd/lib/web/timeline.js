// The drawing of nodes against time.
import { count, day } from "./format.js";
import { isJob } from "./layout.js";
import { Brush } from "./paint.js";
import { Surface } from "./surface.js";

const AXIS_PIXELS = 28;
const BAND_GAP_PIXELS = 8;
const ROW_PIXELS_MAX = 72;
const POOL_PIXELS = 44;
const TEXT_PIXELS = 13;
const TAG_PIXELS = 17;
// While a filter matches no more bars than this, each is drawn however thin it is.
const STANDING_OUT_MAX = 5000;

export function labelOf(bar) {
  return isJob(bar) ? `${bar.id} ${bar.name} · ${bar.user}` : bar.id;
}

export function isSame(bar, other) {
  return Boolean(other) && bar.id === other.id && isJob(bar) === isJob(other);
}

// So many rows, as a round number, that their names have room to spare.
function roundStride(rowPixels) {
  const least = 2 * TEXT_PIXELS / rowPixels;
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map(factor => factor * power).find(stride => stride >= least);
}

export class Timeline extends Surface {
  constructor(axis) {
    super(axis, {
      tabindex: 0, role: "application",
      "aria-label": "Timeline. Arrows pan; plus and minus zoom; N and P choose the next and " +
        "previous job or reservation.",
    });
    this.data = null;
    this.matches = null; // A Set of bars, while there is a filter.
    this.chosen = null;
    this.drawn = []; // Each box in view, in pixels.
    this.firstRow = 0;
    this.magnification = 1; // Of the rows.
  }

  show(data) {
    this.data = data;
    const longest = data.rows.reduce((most, row) =>
      Math.max(most, row.name.length + (row.band === "pool" ? 4 : 0)), 0);
    this.left = Math.min(Math.max(longest * 7.5 + 22, 86), 190);
    this.redraw();
  }

  get rowsShown() {
    return Math.max(this.data.bands.node.length / this.magnification, 1);
  }

  panRows(by) {
    const last = this.data.bands.node.length - this.rowsShown;
    this.firstRow = Math.max(Math.min(this.firstRow + by * this.rowsShown, last), 0);
    this.redraw();
  }

  zoomRows(factor, around = 0.5) {
    const anchor = this.firstRow + around * this.rowsShown;
    const most = this.data.bands.node.length;
    this.magnification = Math.max(Math.min(this.magnification * factor, most), 1);
    this.firstRow = anchor - around * this.rowsShown;
    this.panRows(0);
  }

  // Pans, if the bar is out of view.
  reveal(bar) {
    const { axis } = this;
    if (bar.start_s > axis.startS + axis.spanS || bar.end_s < axis.startS) {
      axis.show(bar.start_s - axis.spanS / 4, axis.spanS);
    }
    const box = this.data.boxes.find(each => each.bar === bar && each.band === "node");
    if (box && (box.bottom < this.firstRow || box.top > this.firstRow + this.rowsShown)) {
      this.panRows((box.top - this.firstRow) / this.rowsShown - 0.5);
    }
  }

  barAt(x, y) {
    const box = x >= this.left && this.drawn.findLast(each =>
      x >= each.x && x <= each.x + each.width && y >= each.y && y <= each.y + each.height);
    return box ? box.bar : null;
  }

  measureBands() {
    const pools = this.data.bands.pool.length;
    const poolHeight = Math.min(pools * POOL_PIXELS, Math.round(this.height / 3));
    const top = AXIS_PIXELS + poolHeight + (pools ? BAND_GAP_PIXELS : 0);
    const height = this.height - top;
    return {
      pool: { top: AXIS_PIXELS, height: poolHeight, firstRow: 0, rowPixels: poolHeight / pools },
      node: {
        top, height, firstRow: this.firstRow,
        rowPixels: Math.min(height / this.rowsShown, ROW_PIXELS_MAX * this.magnification),
      },
    };
  }

  // A box that covers the centre of no pixel is left out. That is a fair sample of a crowd, and it
  // bounds the work by the size of the screen.
  findBoxesInView() {
    const { matches, chosen } = this;
    const [fromS, untilS] = [this.axis.startS, this.axis.startS + this.axis.spanS];
    const fewMatch = matches && matches.size <= STANDING_OUT_MAX;
    const crowd = [];
    const few = [];
    for (const box of this.data.boxes) {
      const { bar } = box;
      if (bar.end_s < fromS || bar.start_s > untilS) continue;
      const band = this.bands[box.band];
      const top = (box.top - band.firstRow) * band.rowPixels;
      const bottom = (box.bottom - band.firstRow) * band.rowPixels;
      if (bottom <= 0 || top >= band.height) continue;
      const x = this.xOf(bar.start_s);
      const y = band.top + Math.round(Math.max(top, 0));
      const width = this.xOf(bar.end_s) - x;
      const height = band.top + Math.round(Math.min(bottom, band.height)) - y;
      if (width && height) {
        crowd.push({ bar, x, y, width, height });
      } else if (bar.kind === "reservation" || bar.kind === "planned" || isSame(bar, chosen) ||
                 (fewMatch && matches.has(bar))) {
        const thickness = Math.max(height, bar.kind === "planned" ? 4 : 1);
        few.push({
          bar, x, y: Math.min(y, band.top + band.height - thickness),
          width: Math.max(width, 2), height: thickness,
        });
      }
    }
    return crowd.concat(few);
  }

  paint() {
    if (!this.data || !this.data.rows.length) return;
    this.bands = this.measureBands();
    this.drawn = this.findBoxesInView();
    const ticks = this.paintGrid(AXIS_PIXELS);
    this.paintRowLines(this.left, this.width);
    this.paintBoxes();
    this.fill(this.theme.card, 0, 0, this.left, this.height);
    this.fill(this.theme.line, this.left - 1, 0, 1, this.height);
    this.paintRowLines(0, this.left);
    this.paintRowNames("pool");
    this.paintRowNames("node");
    this.paintAxis(ticks);
    this.paintScale();
  }

  paintScale() {
    const nodes = Math.round(1 / this.bands.node.rowPixels);
    if (nodes < 2) return;
    const text = `A line shows one node in ${nodes}. Zoom in on the nodes to see each.`;
    const width = this.context.measureText(text).width + 16;
    this.fill(this.theme.card, this.width - width, this.bands.node.top, width, 22);
    this.write(text, this.width - 8, this.bands.node.top + 11, this.theme.ink, "right");
  }

  paintBoxes() {
    const { theme } = this;
    const brush = new Brush(this.context, theme, Boolean(this.data.now_s));
    const opacityOf = bar => (!this.matches || this.matches.has(bar) ? 1 : 0.15);
    for (const box of this.drawn) brush.paint(box.bar, box, opacityOf(box.bar));
    const labels = [];
    for (const box of this.drawn) {
      const shape = [box.x, box.y, box.width, box.height];
      if (opacityOf(box.bar) < 1) continue;
      if (box.bar.kind === "reservation") brush.outline(shape, theme.reserved);
      if (isSame(box.bar, this.chosen)) brush.outline(shape, theme.ink, [], 2);
      if (box.height >= TEXT_PIXELS && box.width >= TAG_PIXELS) labels.push(box);
    }
    labels.forEach(box => this.paintLabel(box));
  }

  paintLabel(box) {
    const { context, theme } = this;
    const { bar, y, height } = box;
    const from = Math.max(box.x, this.left);
    const until = Math.min(box.x + box.width, this.width);
    if (bar.kind === "reservation") {
      this.paintTag(bar.id, from, until, y, height);
      return;
    }
    const wordings = isJob(bar) ? [labelOf(bar), `${bar.id} ${bar.name}`, bar.id] : [bar.kind];
    const text = wordings.find(each => context.measureText(each).width <= until - from - 8);
    const isFaint = bar.kind === "completed" && this.data.now_s;
    const middle = y + Math.min(height / 2, 13);
    if (text) this.write(text, from + 5, middle, isFaint ? theme.muted : theme.ink);
  }

  // In the corner where jobs are least likely to be, or on its side if only that will fit.
  paintTag(text, from, until, y, height) {
    const { context, theme } = this;
    const length = context.measureText(text).width + 10;
    const isFlat = length <= until - from;
    if (!isFlat && (length > height || until - from < TAG_PIXELS)) return;
    const thickness = isFlat ? Math.min(height, TAG_PIXELS) : TAG_PIXELS;
    context.save();
    context.translate(until, isFlat ? y + height : y);
    context.rotate(isFlat ? 0 : -Math.PI / 2);
    this.fill(theme.reserved, -length, -thickness, length, thickness);
    this.write(text, -5, -thickness / 2, theme.card, "right");
    context.restore();
  }

  // The rows in view that have room for a name, each with its y.
  namedRows(kind) {
    const band = this.bands[kind];
    const rows = this.data.bands[kind];
    const stride = band.rowPixels >= TEXT_PIXELS ? 1 : roundStride(band.rowPixels);
    const named = [];
    for (let i = Math.ceil(band.firstRow / stride) * stride; i < rows.length; i += stride) {
      const y = band.top + (i - band.firstRow) * band.rowPixels;
      if (y > band.top + band.height) break;
      named.push({ row: rows[i], y });
    }
    return named;
  }

  paintRowLines(from, until) {
    for (const [kind, band] of Object.entries(this.bands)) {
      const end = band.top + (this.data.bands[kind].length - band.firstRow) * band.rowPixels;
      for (const { y } of [...this.namedRows(kind), { y: end }]) {
        this.fill(this.theme.line, from, Math.round(y) - 1, until - from, 1);
      }
    }
  }

  paintRowNames(kind) {
    const { rowPixels } = this.bands[kind];
    const unit = kind === "pool" ? "licence" : "proc";
    for (const { row, y } of this.namedRows(kind)) {
      const middle = y + Math.max(rowPixels / 2, 8);
      const detail = rowPixels >= 36 && count(row.capacity, unit);
      this.write(row.name, this.left - 10, middle - (detail ? 7 : 0), this.theme.ink, "right");
      if (detail) this.write(detail, this.left - 10, middle + 8, this.theme.muted, "right");
    }
  }

  paintAxis(ticks) {
    const { context, theme } = this;
    const middle = AXIS_PIXELS / 2;
    const nowX = this.data.now_s ? this.xOf(this.data.now_s) : -100;
    this.fill(theme.line, 0, AXIS_PIXELS - 1, this.width, 1);
    this.write(day(this.axis.startS), this.left - 10, middle, theme.muted, "right");
    for (const tick of ticks) {
      const half = context.measureText(tick.text).width / 2;
      if (Math.abs(tick.x - nowX) < half + 22 || tick.x - half < this.left ||
          tick.x + half > this.width) continue;
      this.write(tick.text, tick.x, middle, tick.isStrong ? theme.ink : theme.muted, "center");
    }
    if (nowX < this.left || nowX > this.width) return;
    this.fill(theme.ink, nowX - 1, 5, 2, this.height);
    this.fill(theme.ink, nowX - 18, 5, 36, 18);
    this.write("now", nowX, middle, theme.card, "center");
  }
}
