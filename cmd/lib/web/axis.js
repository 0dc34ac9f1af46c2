// The stretch of time that is shown, which several drawings may share, and its ticks.
import { DAY_S, HOUR_S, MINUTE_S, clock, day, wallTime } from "./format.js";

const SPAN_MIN_S = 20;
const SPAN_MAX_S = 20 * 365 * DAY_S;
const TICK_PIXELS_MIN = 92;
const STEPS_S = [
  ...[5, 10, 30],
  ...[1, 2, 5, 10, 15, 30].map(n => n * MINUTE_S),
  ...[1, 2, 3, 6, 12].map(n => n * HOUR_S),
  ...[1, 2, 7, 14, 28, 91, 364, 1820].map(n => n * DAY_S),
];

export function roundUp(seconds) {
  return STEPS_S.find(step => step >= seconds) || STEPS_S[STEPS_S.length - 1];
}

export class Axis extends EventTarget {
  constructor() {
    super();
    this.startS = 0;
    this.spanS = HOUR_S;
    this.home = [0, HOUR_S];
    this.isAtHome = true;
  }

  // What is shown until somebody pans or zooms.
  setHome(startS, spanS) {
    this.home = [startS, spanS];
    if (this.isAtHome) this.goHome();
  }

  goHome() {
    this.show(...this.home);
    this.isAtHome = true;
  }

  show(startS, spanS) {
    this.startS = Math.min(Math.max(startS, this.home[0] - SPAN_MAX_S), this.home[0] + SPAN_MAX_S);
    this.spanS = spanS;
    this.isAtHome = false;
    this.dispatchEvent(new Event("change"));
  }

  // Both take fractions of the width.
  pan(by) {
    this.show(this.startS + by * this.spanS, this.spanS);
  }

  zoom(factor, around = 0.5) {
    const spanS = Math.min(Math.max(this.spanS / factor, SPAN_MIN_S), SPAN_MAX_S);
    this.show(this.startS + around * (this.spanS - spanS), spanS);
  }

  // At round times of the wall clock, whose offset may change among them.
  ticks(pixels) {
    const stepS = roundUp(this.spanS * TICK_PIXELS_MIN / Math.max(pixels, 1));
    const offsetAt = timeS => wallTime(timeS) / 1000 - Math.floor(timeS);
    const offsetS = offsetAt(this.startS);
    const ticks = [];
    for (let wallS = Math.ceil((this.startS + offsetS) / stepS) * stepS;
      wallS - offsetS < this.startS + this.spanS; wallS += stepS) {
      const timeS = wallS - offsetAt(wallS - offsetS);
      const isMidnight = wallS % DAY_S === 0;
      let text = isMidnight ? day(timeS) : clock(timeS, stepS < MINUTE_S);
      if (stepS >= 28 * DAY_S) text = wallTime(timeS).toISOString().slice(0, 10);
      ticks.push({ timeS, text, isStrong: isMidnight && stepS < DAY_S });
    }
    return ticks;
  }
}
