// The drawing of nodes against time.
import { count, day } from "./format.js";
import { isJob } from "./layout.js";
import { Brush } from "./paint.js";
import { Surface } from "./surface.js";

const AXIS_PIXELS = 28;
const BAND_GAP_PIXELS = 8;
const ROW_PIXELS_MAX = 72;
const POOL_PIXELS = 44;
const LABEL_PIXELS = 18;
// While a filter matches no more bars than this, each is drawn however thin it is.
const STANDING_OUT_MAX = 5000;

export function labelOf(bar) {
  if (isJob(bar)) return `${bar.id} ${bar.name} · ${bar.user}`;
  return bar.kind === "reservation" ? bar.id : bar.kind;
}

export function isSame(bar, other) {
  return Boolean(other) && bar.id === other.id && isJob(bar) === isJob(other);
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
    const most = this.data.bands.node.length * ROW_PIXELS_MAX / this.bands.node.height;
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
        rowPixels: Math.min(height / this.rowsShown, ROW_PIXELS_MAX),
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
      } else if (bar.kind === "reservation" || (fewMatch && matches.has(bar)) ||
                 isSame(bar, chosen)) {
        few.push({ bar, x, y, width: Math.max(width, 2), height: Math.max(height, 1) });
      }
    }
    return crowd.concat(few);
  }

  paint() {
    if (!this.data || !this.data.rows.length) return;
    this.bands = this.measureBands();
    this.drawn = this.findBoxesInView();
    const ticks = this.paintGrid(AXIS_PIXELS);
    this.paintBoxes();
    this.fill(this.theme.card, 0, 0, this.left, this.height);
    this.fill(this.theme.line, this.left - 1, 0, 1, this.height);
    this.paintRowNames("pool");
    this.paintRowNames("node");
    this.paintAxis(ticks);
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
      if (box.height >= 13 && box.width >= 22) labels.push(box);
    }
    labels.forEach(box => this.paintLabel(box));
  }

  // A reservation's is a tag in its lower corner, where jobs are least likely to be.
  paintLabel({ bar, x, y, width, height }) {
    const { context, theme } = this;
    const from = Math.max(x, this.left) + 5;
    const room = Math.min(x + width, this.width) - from - 3;
    const wordings = isJob(bar) ? [labelOf(bar), `${bar.id} ${bar.name}`, bar.id] : [labelOf(bar)];
    const text = wordings.find(each => context.measureText(each).width <= room);
    if (!text) return;
    if (bar.kind !== "reservation") {
      const isFaint = bar.kind === "completed" && this.data.now_s;
      this.write(text, from, y + Math.min(height / 2, 13), isFaint ? theme.muted : theme.ink);
      return;
    }
    const tagWidth = context.measureText(text).width + 10;
    const tagHeight = Math.min(height, 17);
    const right = Math.min(x + width, this.width);
    this.fill(theme.reserved, right - tagWidth, y + height - tagHeight, tagWidth, tagHeight);
    this.write(text, right - 5, y + height - tagHeight / 2 + 1, theme.card, "right");
  }

  paintRowNames(kind) {
    const band = this.bands[kind];
    const rows = this.data.bands[kind];
    const unit = kind === "pool" ? "licence" : "proc";
    const isEachNamed = band.rowPixels >= 13;
    const stride = isEachNamed ? 1 : Math.ceil(2 * LABEL_PIXELS / band.rowPixels);
    for (let i = Math.ceil(band.firstRow / stride) * stride; i < rows.length; i += stride) {
      const y = band.top + (i - band.firstRow) * band.rowPixels;
      if (y > band.top + band.height) break;
      const middle = y + Math.max(band.rowPixels / 2, 7);
      const detail = band.rowPixels >= 36 && count(rows[i].capacity, unit);
      this.write(rows[i].name, this.left - 10, middle - (detail ? 7 : 0), this.theme.ink, "right");
      if (detail) this.write(detail, this.left - 10, middle + 8, this.theme.muted, "right");
      this.fill(this.theme.line, 0, Math.round(y) - 1, isEachNamed ? this.width : this.left, 1);
    }
    const end = Math.round(band.top + (rows.length - band.firstRow) * band.rowPixels);
    if (rows.length) this.fill(this.theme.line, 0, end - 1, this.width, 1);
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
