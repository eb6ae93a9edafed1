import { ColumnChart } from "./column-chart.js";
import { fill, html } from "./dom.js";
import { clock, day, grouped } from "./format.js";
import { card, empty, firstFew, picker, table } from "./widgets.js";

/** @typedef {{name: string, period: string, columns: number, step: number}} Range */

const hour = 3_600_000;

/** @param {number} days How long the service keeps activity. @returns {Range[]} */
function rangesWithin(days) {
  const ranges = [{ name: "day", period: "the last 24 hours", columns: 24, step: hour }];
  if (days > 1) ranges.push({ name: "week", period: "the last 7 days", columns: 28, step: 6 * hour });
  // The oldest stored hour is in a day that has only partly expired.
  if (days > 7) ranges.push({ name: "all", period: `the last ${days} days`, columns: days + 1, step: 24 * hour });
  return ranges;
}

/** @param {ActivityTotal} total */
function seriesOf({ outcome }) {
  if (outcome === "granted") return "Tokens issued";
  return outcome === "valid" ? "Accepted" : "Refused";
}

/** @param {ActivityTotal[]} totals */
function byGuardAndOutcome(totals) {
  /** @type {Map<string, ActivityTotal>} */
  const groups = new Map();
  for (const total of totals) {
    const key = `${total.outcome} ${total.guard ?? ""}`;
    groups.set(key, { ...total, requests: total.requests + (groups.get(key)?.requests ?? 0) });
  }
  const rows = [...groups.values()]
    .sort((one, other) => other.requests - one.requests)
    .map(({ guard, outcome, requests }) => [
      guard ?? html("span", "muted", "None, as in a renewal"),
      html("code", "", outcome),
      grouped(requests),
    ]);
  return firstFew(rows, 5, (some) => table({ Guard: "half", Outcome: "", Requests: "number fixed" }, some));
}

/** @param {ActivityTotal[]} hours @param {Range} range */
function figures(hours, { period, columns: count, step }) {
  // The browser's clock may be behind the service's.
  const end = hours.reduce((latest, total) => Math.max(latest, Date.parse(total.hour)), Date.now());
  const start = (Math.floor(end / step) - count + 1) * step;
  const totals = hours.filter((total) => Date.parse(total.hour) >= start);
  if (!totals.length) return empty(`No requests in ${period}`, "Requests appear here within a few seconds.");
  const columns = Array.from({ length: count }, (_, index) => {
    const date = new Date(start + index * step);
    const name = `${day(date)}, ${clock(date)}${index === count - 1 ? " to now" : ""}`;
    return { tick: step > hour ? day(date) : clock(date), name };
  });
  const colours = { Refused: "invalid", "Tokens issued": "missing", Accepted: "valid" };
  const series = Object.entries(colours).map(([name, colour]) => {
    const counts = columns.map(() => 0);
    for (const total of totals.filter((one) => seriesOf(one) === name)) {
      counts[Math.floor((Date.parse(total.hour) - start) / step)] += total.requests;
    }
    return { name, colour, counts };
  });
  return [
    new ColumnChart({ title: "Requests over time", columns, series, height: 132 }),
    ...byGuardAndOutcome(totals),
  ];
}

/** @param {Activity} activity */
export function activityCard({ days, hours }) {
  if (!days) return card("Activity", "", empty("No activity is stored", "The setting activity_days is 0."));
  const ranges = rangesWithin(days);
  const content = html("div", "stack", figures(hours, ranges[0]));
  const choose = picker("Range", ranges, (range) => fill(content, figures(hours, range)));
  return card("Activity", ranges.length > 1 && choose, content);
}
