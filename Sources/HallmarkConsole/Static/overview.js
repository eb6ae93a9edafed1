import { call, newestOnly } from "./api.js";
import { fill, html, patch } from "./dom.js";
import { clock, day } from "./format.js";
import { enrolmentsCard, failuresCard, refusalsCard, riskCard, servesAndroid, unsupportedCard } from "./overview-fleet.js";
import { guardCard, requests } from "./overview-guards.js";
import { takeStep } from "./overview-step.js";
import { empty, failure, pageHeading, picker, remark } from "./widgets.js";

const ranges = [
  { name: "hour", period: "the last hour", refreshSeconds: 5 },
  { name: "day", period: "the last 24 hours", refreshSeconds: 30 },
  { name: "week", period: "the last 7 days", refreshSeconds: 60 },
  { name: "month", period: "the last 30 days", refreshSeconds: 60 },
];
/** @type {{name: string, value?: string}[]} */
const platforms = [
  { name: "all" },
  { name: "Apple", value: "apple" },
  { name: "Android", value: "android" },
  { name: "not known", value: "unknown" },
];
const leftOut = "Requests with no readable evidence are left out, because their platform is not known.";
/** @type {Record<string, string>} */
const platformNotes = {
  apple: `Only Apple phones. ${leftOut}`,
  android: `Only Android phones. ${leftOut}`,
  unknown: "Only requests with no readable evidence. They may come from either platform, or from a script.",
};
let range = ranges[0];
let platform = platforms[0];
let timer = 0;
const loading = newestOnly();
/** @type {Overview | undefined} */
let shown;
let isTakingStep = false;

const apps = html("span");
const updated = html("span", "muted small");
const problem = html("div");
const stepProblem = html("div");
const figures = html("div", "stack", empty("Loading…"));

const platformPicker = picker("Platform", platforms, (choice) => {
  platform = choice;
  refresh();
});
platformPicker.hidden = true;
const rangePicker = picker("Range", ranges, (choice) => {
  range = choice;
  refresh();
});

const heading = pageHeading("Overview", apps, updated, platformPicker, rangePicker);

export const element = html("div", "stack", heading, problem, stepProblem, figures);

export const show = refresh;

document.addEventListener("visibilitychange", refresh);

figures.addEventListener("click", async ({ target }) => {
  const name = target instanceof HTMLElement ? target.dataset.step : undefined;
  if (!name || !shown || isTakingStep) return;
  isTakingStep = true;
  fill(stepProblem);
  try {
    await takeStep(shown, name);
  } catch (error) {
    fill(stepProblem, failure(`Could not take the next step at ${name}`, error));
    stepProblem.scrollIntoView({ block: "center" });
  }
  isTakingStep = false;
  refresh();
});

/** Loads the figures, and schedules the next load while the view is visible. */
function refresh() {
  clearTimeout(timer);
  if (!element.isConnected || document.hidden) return;
  const again = () => (timer = setTimeout(refresh, range.refreshSeconds * 1000));
  return loading(
    call("GET", "overview", { query: { range: range.name, platform: platform.value } }),
    (overview) => {
      again();
      draw(overview);
    },
    (error) => {
      again();
      const title = updated.textContent ? "These figures are out of date" : "Could not load the figures";
      const alert = failure(title, error, refresh);
      // Replacing an identical alert would make a screen reader repeat it, and take the focus from its button.
      if (alert.textContent !== problem.textContent) fill(problem, alert);
      if (!updated.textContent) fill(figures);
    },
  );
}

/** @param {Overview} overview */
function timeColumns({ start, step, enrolments: { counts } }) {
  return counts.map((_, index) => {
    const date = new Date(Date.parse(start) + index * step * 1000);
    const name = `${day(date)}, ${clock(date)}${index === counts.length - 1 ? " to now" : ""}`;
    return { tick: step > 3600 ? day(date) : clock(date), name };
  });
}

/** @param {Overview} overview */
function draw(overview) {
  shown = overview;
  const columns = timeColumns(overview);
  /** @param {Guard} guard */
  const leads = (guard) => Boolean(guard.next_step) && requests(guard) > 0;
  /** @param {Guard[]} guards */
  const cards = (guards) => guards.map((guard) => guardCard(guard, columns, range.period, overview));
  const observes = overview.guards.some((guard) => guard.next_step);
  const hint = remark(
    "To learn whom a guard would lock out before it does, set its mode to observe in the ",
    html("a", { href: "#policy" }, "policy"),
    ".",
  );

  const hasDevices = overview.platform !== "unknown";
  const hasRiskMetrics = hasDevices && overview.platform !== "android";
  const fleet = [enrolmentsCard(overview, columns), unsupportedCard(overview, columns)];
  if (hasRiskMetrics) fleet.push(riskCard(overview));

  patch(figures, [
    html("div", "stack", overview.platform && remark(platformNotes[overview.platform])),
    html("div", "stack", observes ? cards(overview.guards.filter(leads)) : hint),
    html("div", "columns", cards(overview.guards.filter((guard) => !leads(guard))), refusalsCard(overview)),
    ...(hasDevices ? [html("div", "columns narrow", fleet), failuresCard(overview)] : []),
  ]);
  if (servesAndroid(overview)) platformPicker.hidden = false;
  fill(problem);
  fill(apps, overview.apps.join(", "));
  fill(updated, `Updated ${new Date(overview.time).toLocaleTimeString("en-GB")}`);
}
