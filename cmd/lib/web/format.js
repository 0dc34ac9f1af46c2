// Numbers and times in words. Times are in the cluster's zone, not the browser's.

export const MINUTE_S = 60;
export const HOUR_S = 3600;
export const DAY_S = 86400;

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

let wallClock = clockIn("UTC");

function clockIn(timeZone) {
  return new Intl.DateTimeFormat("en", {
    timeZone, hourCycle: "h23",
    year: "numeric", month: "numeric", day: "numeric",
    hour: "numeric", minute: "numeric", second: "numeric",
  });
}

// A cluster may have a zone that browsers do not know, such as a POSIX rule.
export function setZone(name) {
  try {
    wallClock = clockIn(name);
  } catch (error) {
    wallClock = clockIn("UTC");
  }
}

export function zoneName() {
  return wallClock.resolvedOptions().timeZone;
}

// A Date whose UTC fields are what the cluster's clocks show at that instant.
export function wallTime(timeS) {
  const parts = wallClock.formatToParts(timeS * 1000);
  const of = Object.fromEntries(parts.map(part => [part.type, Number(part.value)]));
  return new Date(Date.UTC(of.year, of.month - 1, of.day, of.hour, of.minute, of.second));
}

export function clock(timeS, withSeconds = false) {
  return wallTime(timeS).toISOString().slice(11, withSeconds ? 19 : 16);
}

export function day(timeS) {
  const date = wallTime(timeS);
  return `${WEEKDAYS[date.getUTCDay()]} ${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
}

export function instant(timeS) {
  return timeS ? `${day(timeS)} ${clock(timeS, true)}` : null;
}

// In its two largest units: "2 h 5 min".
export function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole >= 2 ** 32 - 1) return "no limit";
  const parts = [
    [Math.floor(whole / DAY_S), "d"], [Math.floor(whole / HOUR_S) % 24, "h"],
    [Math.floor(whole / MINUTE_S) % 60, "min"], [whole % 60, "s"],
  ];
  const first = parts.findIndex(([count]) => count > 0);
  if (first < 0) return "0 s";
  return parts.slice(first, first + 2).filter(([count]) => count).map(p => p.join(" ")).join(" ");
}

export function number(value) {
  return numbers.format(value);
}

export function plural(value, noun) {
  return value === 1 ? noun : `${noun}s`;
}

export function count(value, noun) {
  return `${number(value)} ${plural(value, noun)}`;
}

export function size(megabytes) {
  if (megabytes < 1024) return `${number(megabytes)} MB`;
  return `${number(Math.round(megabytes / 102.4) / 10)} GB`;
}
