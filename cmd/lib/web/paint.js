// What each kind of bar looks like. A job's colour is its user's; its state is in its outline.
import { el } from "./dom.js";
import { prepare } from "./surface.js";

// None is near the reservations' amber.
const HUES = [205, 145, 275, 340, 85, 180, 240, 10, 305];
const hues = new Map();

export const KIND_NAMES = {
  running: "Running", planned: "Planned start", completed: "Ended", suspended: "Suspended",
  reservation: "Reservation", down: "Node down", offline: "Node offline",
};

// The legend's samples have no user.
function hueOf(user) {
  if (!user) return HUES[0];
  if (!hues.has(user)) hues.set(user, HUES[hues.size % HUES.length]);
  return hues.get(user);
}

function hatching(context, background, colour, isCrossed) {
  const tile = el("canvas", { width: 8, height: 8 });
  const pen = tile.getContext("2d");
  pen.fillStyle = background;
  pen.fillRect(0, 0, 8, 8);
  pen.globalAlpha = 0.4;
  pen.strokeStyle = colour;
  pen.stroke(new Path2D(isCrossed ? "M0 8L8 0M0 0L8 8" : "M0 8L8 0"));
  return context.createPattern(tile, "repeat");
}

export class Brush {
  // In a simulation every job has ended, so `fadesEnded` is false.
  constructor(context, theme, fadesEnded) {
    Object.assign(this, { context, theme, fadesEnded });
    this.patterns = {
      reservation: hatching(context, theme["reserved-tint"], theme.reserved, false),
      down: hatching(context, theme["bad-tint"], theme.bad, true),
      offline: hatching(context, theme.grid, theme.muted, true),
    };
  }

  // A gap parts neighbours, where there is room for one.
  paint(bar, { x, y, width, height }, opacity = 1) {
    const { context, theme } = this;
    const pattern = this.patterns[bar.kind];
    const gapAfter = length => (length > 4 && !pattern ? 1 : 0);
    const shape = [x, y, width - gapAfter(width), height - gapAfter(height)];
    const isDrawnInOutline = bar.kind === "planned" || bar.kind === "suspended";
    const hasEnded = bar.kind === "completed" && this.fadesEnded;
    context.globalAlpha = opacity * (isDrawnInOutline || hasEnded ? 0.3 : 1);
    context.fillStyle = pattern || `hsl(${hueOf(bar.user)} ${theme["job-tone"]})`;
    context.fillRect(...shape);
    context.globalAlpha = opacity;
    if (isDrawnInOutline) {
      this.outline(shape, `hsl(${hueOf(bar.user)} ${theme["edge-tone"]})`,
        bar.kind === "planned" ? [5, 3] : [1, 2]);
    }
    if (bar.kind === "reservation") this.outline(shape, theme.reserved);
    context.globalAlpha = 1;
  }

  outline([x, y, width, height], colour, dashes = [], thickness = 1) {
    const { context } = this;
    context.strokeStyle = colour;
    context.lineWidth = thickness;
    context.setLineDash(dashes);
    context.strokeRect(x + thickness / 2, y + thickness / 2, width - thickness, height - thickness);
  }
}

export function swatch(kind, theme, fadesEnded) {
  const canvas = el("canvas");
  new Brush(prepare(canvas, 26, 14), theme, fadesEnded)
    .paint({ kind }, { x: 0, y: 0, width: 26, height: 14 });
  return canvas;
}
