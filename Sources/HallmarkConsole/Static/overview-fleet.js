import { bars, meter, refusalBar } from "./bars.js";
import { ColumnChart } from "./column-chart.js";
import { html } from "./dom.js";
import { counted, grouped, share, sum } from "./format.js";
import { card, empty, firstFew, remark, table } from "./widgets.js";

/** @typedef {import("./column-chart.js").Column} Column */

/** @param {string} figure @param {string} words */
const headline = (figure, words) => html("div", "", html("p", "figure", figure), remark(words));

/** @param {number} seconds */
function periodName(seconds) {
  if (seconds === 60) return "minute";
  return seconds === 3600 ? "hour" : `${seconds / 3600} hours`;
}

/** @param {number} floor @param {number} ceiling NaN for the last range. */
function rangeName(floor, ceiling) {
  if (!ceiling) return `${floor}+`;
  return floor === ceiling ? `${floor}` : `${floor}–${ceiling}`;
}

/** @param {Overview} overview */
export const servesAndroid = ({ apps }) => apps.some((id) => id.startsWith("android:"));

/** @param {Overview} overview @param {Column[]} columns */
export function enrolmentsCard({ enrolments: { counts, apple, android, advised_per_second: advised }, step }, columns) {
  const title = "Enrolments";
  if (!sum(counts)) return card(title, "", empty("No new instances", "An app enrols once, at its first launch."));
  const peak = Math.max(...apple);
  const allowance = advised * step;
  // The line is left out if it is far above the columns, because its scale would make them too short to read.
  const limit = peak > allowance / 10 ? { name: "Apple’s advised rate", count: allowance } : undefined;
  // Apple's keys are at the bottom of each column, because only they count toward the line.
  const byPlatform = [
    { name: "Apple", colour: "valid", counts: apple },
    { name: "Android", colour: "android", counts: android },
  ].filter((one) => sum(one.counts));
  const series = sum(android) ? byPlatform : [{ name: "New instances", colour: "valid", counts }];
  const chart = new ColumnChart({ title: "Enrolments over time", columns, series, limit });
  if (!peak) return card(title, "", headline(grouped(sum(counts)), "new instances on Android"), chart);
  const period = periodName(step);
  return card(
    title,
    "",
    headline(share(peak, allowance), `of Apple’s advised ${grouped(advised)} a second, over the busiest ${period}`),
    meter(peak / allowance, peak > allowance ? "invalid" : "valid"),
    chart,
  );
}

/** @param {Overview} overview @param {Column[]} columns */
export function unsupportedCard({ devices: { supported, unsupported } }, columns) {
  const title = "Unsupported phones";
  const reports = sum([...supported, ...unsupported]);
  if (!reports) return card(title, "", empty("No reports", "The SDK reports whether each phone can attest."));
  const series = [
    { name: "Unsupported", colour: "missing", counts: unsupported },
    { name: "Supported", colour: "valid", counts: supported },
  ];
  return card(
    title,
    "",
    headline(share(sum(unsupported), reports), `of ${counted(reports, "report")} came from phones that cannot attest`),
    meter(sum(unsupported) / reports, "missing"),
    new ColumnChart({ title: "Reports over time", columns, series }),
  );
}

/** @param {Overview} overview */
export function riskCard({ risk: { threshold, sampled, spread } }) {
  const measured = sum(spread.map(({ instances }) => instances));
  if (!measured) {
    return card(
      "Risk metrics",
      "",
      empty("No risk metrics", "Give the service an Apple key, and it asks Apple how many keys each phone has made."),
    );
  }
  const floors = [0, 2, 3, 6, 11, 21, 51];
  const columns = floors.map((floor, index) => {
    const tick = rangeName(floor, floors[index + 1] - 1);
    return { tick, name: `${tick} keys on the phone` };
  });
  const within = floors.map(() => 0);
  const over = floors.map(() => 0);
  for (const { keys, instances } of spread) {
    (keys > threshold ? over : within)[floors.filter((floor) => floor <= keys).length - 1] += instances;
  }
  const series = [
    { name: `Over ${threshold} keys`, colour: "invalid", counts: over },
    { name: "Within", colour: "valid", counts: within },
  ];
  return card(
    "Risk metrics",
    sampled < 1 ? `Apple only. Now, in a ${share(sampled, 1)} sample` : "Apple only. Now",
    headline(share(sum(over), measured), `of ${counted(measured, "measured instance")} are over the threshold`),
    meter(sum(over) / measured, "invalid"),
    new ColumnChart({ title: "Instances by keys on their phone", columns, series, tickEvery: 1 }),
  );
}

/** @param {Overview} overview */
export function refusalsCard({ refusals }) {
  const all = sum(refusals.map(({ count }) => count));
  const content = all
    ? bars(refusals.map(refusalBar), all)
    : empty("No refusals", "Those of enrolments, renewals and guards appear here.");
  return card("Refusals by code", "At every route", content);
}

/** @param {string} title @param {Failures[]} groups */
function failures(title, groups) {
  /** @param {Failures} group */
  const row = ({ name, events, failed }) => [name, grouped(failed), grouped(events), share(failed, events)];
  const columns = { [title]: "", Failed: "number fixed", Events: "number fixed", Rate: "number fixed" };
  return html(
    "div",
    "stack tight",
    firstFew(groups, 5, (some) => table(columns, some.map(row))),
  );
}

/** @param {Overview} overview */
export function failuresCard({ devices }) {
  const tables = [
    failures("Stage", devices.by_stage),
    failures("OS", devices.by_os),
    failures("App version", devices.by_app_version),
  ];
  const content = devices.by_stage.length
    ? html("div", "columns narrow", tables)
    : empty("No reports", "The SDK reports each stage of attesting, and whether it failed.");
  return card("Failures on phones", "As phones report them", content);
}
