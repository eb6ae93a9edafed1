import { mayActAs } from "./api.js";
import { bars, isMissing, refusalBar } from "./bars.js";
import { ColumnChart } from "./column-chart.js";
import { html } from "./dom.js";
import { counted, grouped, platformName, share, sum } from "./format.js";
import { servesAndroid } from "./overview-fleet.js";
import { stepButton } from "./overview-step.js";
import { badge, card, empty, folded, part, remark, table } from "./widgets.js";

/** @typedef {import("./column-chart.js").Column} Column */

/** @type {Record<string, [string, string] | undefined>} */
const noEvidenceReasons = {
  unsupported: ["Phones that cannot attest", "They say that they have no App Attest or key attestation"],
  rollout: ["Phones outside your rollout", "Raise rollout_percent before you enforce"],
  disabled: ["Apps whose SDK is turned off", "Turn it on before you enforce"],
  denied: ["Phones that were refused a token", "By policy or a ban. See the refusals by code"],
  failed: ["Phones that failed to attest", "See the failures on phones, below"],
};
/** @type {[string, string]} */
const otherReason = ["Apps that gave another reason", "They sent no evidence"];

/** @param {Guard} guard */
export const requests = ({ valid, invalid, missing }) => sum([...valid, ...invalid, ...missing]);

/** @param {Guard} guard */
const refused = (guard) => requests(guard) - sum(guard.valid);

/** @param {{count: number}[]} rows */
const total = (rows) => sum(rows.map(({ count }) => count));

/** @type {Record<string, [string, string]>} */
const senderGroups = {
  noReason: ["Old app versions, or scripts", "No evidence at this level, and no reason"],
  recoverable: ["Clients with stale or forged evidence", "The SDK recovers. A script cannot"],
  outdated: ["Phones that must update", "Older than policy allows"],
  denied: ["Phones that policy denies", "No update would help"],
  banned: ["Revoked instances", "Refused in either mode, if they send evidence"],
  unavailable: ["Requests that the service could not take", "It was busy or failing, or a quota had run out"],
  tooNew: ["Instances that are too new", "Younger than the guard’s minimum_install_age"],
  stopped: ["Clients whose evidence cannot pass", "Trying again will not help"],
};

/**
 * Returns the group of clients that a refusal is counted under.
 * @param {Refusal} refusal
 */
function groupOf({ code, action }) {
  if (code === "revoked" || code === "leaked_key") return senderGroups.banned;
  if (code === "device_blocked" || code === "risk_denied") return senderGroups.denied;
  if (["rate_limited", "unavailable", "internal"].includes(code)) return senderGroups.unavailable;
  if (code === "too_new") return senderGroups.tooNew;
  if (code === "update_required") return senderGroups.outdated;
  return action === "stop" ? senderGroups.stopped : senderGroups.recoverable;
}

/** @param {Refused} refused @param {[string, string]} group */
const countIn = ({ refusals }, group) =>
  total(refusals.filter((one) => !isMissing(one) && groupOf(one) === group));

/** @param {Refused} refused */
function senders(refused) {
  /** @param {[string, string]} words @param {number} count @param {string} colour */
  const bar = ([label, note], count, colour) => ({ label, note, count, colour });
  const { noReason, ...others } = senderGroups;
  return [
    ...refused.no_evidence.map(({ name, count }) => bar(noEvidenceReasons[name] ?? otherReason, count, "missing")),
    bar(noReason, total(refused.refusals.filter(isMissing)) - total(refused.no_evidence), "missing"),
    ...Object.values(others).map((group) => bar(group, countIn(refused, group), "invalid")),
  ]
    .filter(({ count }) => count > 0)
    .sort((one, other) => other.count - one.count);
}

/** @param {Guard} guard @param {Column[]} columns */
function chart({ name, valid, invalid, missing }, columns) {
  // Refusals are at the bottom of each column, where small counts are easiest to compare.
  const series = [
    { name: "Invalid", colour: "invalid", counts: invalid },
    { name: "Missing", colour: "missing", counts: missing },
    { name: "Valid", colour: "valid", counts: valid },
  ];
  return new ColumnChart({ title: `Evidence at ${name} over time`, columns, series, height: 132 });
}

/** @param {Guard} guard @param {Column[]} columns @param {string} period */
function whatEnforcingWouldDo(guard, columns, period) {
  const all = requests(guard);
  const refusedCount = refused(guard);
  const recoverable = countIn(guard, senderGroups.recoverable);
  const answer = html(
    "div",
    "stack tight",
    html("p", "lead", guard.mode === "observe" ? "Enforcing would refuse" : "Enforcing everything would refuse"),
    html("p", "figure", share(refusedCount, all)),
    html("p", "", `${grouped(refusedCount)} of ${counted(all, "request")} in ${period}.`),
    recoverable > 0 && remark(`${grouped(recoverable)} sent bad evidence of a kind that the SDK replaces by itself.`),
  );
  const whom = part("Whom it would lock out", bars(senders(guard), all, Infinity));
  const why = part("Why, by code", bars(guard.refusals.map(refusalBar), all));
  return [
    html("div", "answer", answer, chart(guard, columns)),
    refusedCount > 0 && html("div", "columns narrow", whom, why),
  ];
}

/** @param {Guard} guard @param {string} period */
function nextStep(guard, period) {
  const step = guard.next_step;
  if (!step) return undefined;
  const all = requests(guard);
  const count = total(step.refusals);
  const effect = `It would have refused ${grouped(count)} of ${counted(all, "request")} in ${period} (${share(count, all)}).`;
  const codes = step.rule.enforce_only;
  const offer = part(
    "The next step",
    html("p", "", effect),
    codes && remark(`It enforces only ${codes.join(", ")}.`),
    mayActAs("admin") ? html("div", "row", stepButton(guard.name, step.rule)) : remark("An admin can take this step."),
  );
  const whom = count > 0 && part("Whom that step would refuse", bars(senders(step), all, Infinity));
  return html("div", { class: "columns narrow next-step", role: "group", "aria-label": "The next step" }, offer, whom);
}

/** @param {Rule} rule */
function modeBadge({ mode, enforce_percent: percent, enforce_only: codes }) {
  if (mode === "observe") return badge("info", "Observing");
  if (percent === 100 && !codes) return badge("good", "Enforcing");
  return badge("warn", `Enforcing ${codes ? `${counted(codes.length, "code")} ` : ""}for ${percent}%`);
}

/** @param {Guard} guard @param {Column[]} columns */
function whatEnforcingDoes(guard, columns) {
  const all = requests(guard);
  const refusedCount = refused(guard);
  return [
    html(
      "p",
      "",
      html("span", "figure", share(refusedCount, all)),
      html("span", "muted", ` of ${counted(all, "request")} refused`),
    ),
    chart(guard, columns),
    refusedCount > 0 && folded("Why, by code", bars(guard.refusals.map(refusalBar), all)),
  ];
}

/** @param {Guard} guard */
function byPlatform({ by_platform: parts }) {
  const rows = parts.map(({ platform, valid, invalid, missing }) => [
    [platformName(platform), platform === "unknown" && remark("No readable evidence")],
    ...[valid, invalid, missing].map(grouped),
  ]);
  return table({ Platform: "", Valid: "number fixed", Invalid: "number fixed", Missing: "number fixed" }, rows);
}

/** @param {Guard} guard @param {Column[]} columns @param {string} period @param {Overview} overview */
export function guardCard(guard, columns, period, overview) {
  const title = `Guard: ${guard.name}`;
  const labels = [html("span", "", `${guard.level} level`), modeBadge(guard)];
  const isWhole = !overview.platform;
  if (!requests(guard)) {
    const advice = ["Put it in front of an API with ", html("code", "", "hallmark proxy-config"), "."];
    return card(title, labels, empty(`No requests in ${period}`, isWhole ? advice : "Choose All to see any others."));
  }
  const describe = guard.next_step ? whatEnforcingWouldDo : whatEnforcingDoes;
  return card(
    title,
    labels,
    describe(guard, columns, period),
    isWhole && servesAndroid(overview) && byPlatform(guard),
    // A step applies to every platform, so one platform's figures would understate it.
    isWhole && nextStep(guard, period),
  );
}
