import { html } from "./dom.js";
import { capitalised, counted, grouped, platformName, share } from "./format.js";
import { instanceLink } from "./links.js";
import { firstFew, notice, part, remark, table } from "./widgets.js";

/** @param {Preview} preview */
function effect(preview) {
  const { devices, newly_denied: denied, told_to_update: updatable, sampled } = preview;
  const period = `in the last ${counted(preview.active_days, "day")}`;
  if (!devices)
    return notice("info", "The policy is valid", `No instance has been seen ${period}, so there is nothing to count.`);
  const fleet = `${counted(devices, "instance")} seen ${period}`;
  const scaled = (/** @type {number} */ count) => grouped(Math.round(count / sampled));
  const platforms = preview.by_platform.map(
    (one) => `${platformName(one.platform)} ${grouped(one.newly_denied)} of ${grouped(one.devices)}`,
  );
  return notice(
    denied ? "warn" : "good",
    denied
      ? `This would lock out ${grouped(denied)} more of the ${fleet} (${share(denied, devices)})`
      : `This would lock out no more of the ${fleet}`,
    denied > 0 && platforms.length > 1 && `By platform: ${platforms.join(", ")}.`,
    updatable > 0 && `${grouped(updatable)} would be told to update, which an old model may be unable to do.`,
    denied > updatable && `No update would help ${grouped(denied - updatable)} of them.`,
    preview.newly_allowed > 0 && `It would accept ${counted(preview.newly_allowed, "instance")} again.`,
    preview.denied_after_grace > 0 &&
      `When its grace dates pass, it would deny ${grouped(preview.denied_after_grace)} more.`,
    sampled < 1 &&
      `These counts are of a random sample. For the whole fleet, that is about ${scaled(denied)} of ${scaled(devices)}.`,
  );
}

/** @param {Preview} preview */
function limitsEffect({ limits }) {
  if (!limits?.instances) return undefined;
  const active = `the ${counted(limits.instances, "instance")} with stored activity`;
  const sample = limits.sampled < 1 && `That is a random sample of ${share(limits.sampled, 1)} of all instances.`;
  if (!limits.hits.length) return remark(`No threshold or guard limit would have hit any of ${active}. `, sample);
  return notice(
    "warn",
    `Its limits would have hit some of ${active}`,
    limits.hits.map((hit) => html("p", "", html("code", "", hit.rule), `: ${hitCount(hit)}`)),
    remark("These are estimates, because activity is stored by the hour. ", sample),
  );
}

const uncounted =
  "Requests with no evidence or bad evidence are not counted here, and would be refused. The Overview shows their share.";

/** @param {[string, string]} change */
function modeChange([name, mode]) {
  if (mode === "observe") return notice("info", `The guard ${name} would only observe, and let refusals through`);
  return notice("warn", `The guard ${name} would start to enforce`, uncounted);
}

/** @param {{instances: number, at_most: number}} hit */
function hitCount({ instances, at_most: atMost }) {
  return (atMost > instances ? `${grouped(instances)} to ` : "") + counted(atMost, "instance");
}

/** @param {Preview} preview */
function guardChanges({ mode_changes: modes, degree_changes: degrees = {} }) {
  const byMode = Object.entries(modes).filter(([name]) => !Object.keys(degrees).includes(name));
  const byDegree = Object.entries(degrees).map(([name, rule]) => {
    const codes = rule.enforce_only?.join(", ") ?? "every refusal";
    const title = `The guard ${name} would enforce ${codes} for ${rule.enforce_percent}% of clients`;
    return modes[name] === "enforce" ? notice("warn", title, uncounted) : notice("info", title);
  });
  return [...byMode.sort().map(modeChange), ...byDegree];
}

/**
 * Returns the reason why this policy must be forced, or undefined if it need not be.
 * @param {Preview} preview
 */
export function lockOut({ lock_out: reason, denies_most: deniesMost }) {
  return reason ?? (deniesMost ? "It would deny over half of the instances of at least one platform." : undefined);
}

/**
 * Summarises what the admin should know before applying the policy.
 * @param {Preview} preview
 */
export function previewSummary(preview) {
  return [
    ...guardChanges(preview),
    effect(preview),
    limitsEffect(preview),
    preview.warning ? notice("warn", "Check this policy", preview.warning) : undefined,
    ...preview.idle_patterns.map((pattern) =>
      remark(`No instance has a model that matches “${pattern}”. Check its spelling.`),
    ),
    lockOut(preview) && notice("bad", "You must force this policy to apply it", lockOut(preview)),
  ];
}

/** @param {string} title @param {{current: Counts, proposed: Counts}} counts */
function totals(title, { current, proposed }) {
  const rows = /** @type {const} */ (["allowed", "flagged", "denied"]).map((name) => {
    const change = proposed[name] - current[name];
    return [
      capitalised(name),
      grouped(current[name]),
      grouped(proposed[name]),
      (change > 0 ? "+" : "") + grouped(change),
    ];
  });
  return table({ [title]: "", Now: "number fixed", Proposed: "number fixed", Change: "number fixed" }, rows);
}

/** @param {PreviewGroup} group */
function origin({ platform, certified }) {
  if (certified === undefined) return platformName(platform);
  return `${platformName(platform)}, ${certified ? "certified" : "the app’s word"}`;
}

/** @param {string} title @param {PreviewGroup[]} groups @param {boolean} showsOrigin */
function breakdown(title, groups, showsOrigin) {
  /** @param {PreviewGroup} group */
  const row = (group) => [
    [group.name, group.rule && group.rule !== group.name && remark(group.rule), showsOrigin && remark(origin(group))],
    ...[group.flagged, group.denied, group.newly_denied].map(grouped),
  ];
  const columns = { [title]: "", Flagged: "number fixed", Denied: "number fixed", "Newly denied": "number fixed" };
  return (
    groups.length > 0 &&
    html(
      "div",
      "stack tight",
      firstFew(groups, 4, (some) => table(columns, some.map(row))),
    )
  );
}

/**
 * Shows how many instances the policy would lock out, then why, and then which ones.
 * @param {Preview} preview
 */
export function previewReport(preview) {
  const examples = preview.examples.map(instanceLink);
  // Without Android there is one platform, and every fact is the app's word.
  const hasAndroid = preview.by_platform.some(({ platform }) => platform === "android");
  return [
    ...previewSummary(preview),
    ...preview.by_platform.map((one) =>
      totals(hasAndroid ? `${platformName(one.platform)} instances` : "Instances", one),
    ),
    breakdown("Finding", preview.by_finding, hasAndroid),
    breakdown("Model", preview.by_model, hasAndroid),
    breakdown("OS", preview.by_os, hasAndroid),
    breakdown("Patch level", preview.by_patch_level, hasAndroid),
    breakdown("App version", preview.by_app_version, hasAndroid),
    examples.length > 0 && part("Some of the newly denied", html("div", "row", examples)),
    ...(preview.limits?.hits ?? []).map((hit) =>
      part(`Some that ${hit.rule} would have hit`, html("div", "row", hit.examples.map(instanceLink))),
    ),
    preview.unreported > 0 &&
      remark(
        `Rules about models and versions do not apply to ${counted(preview.unreported, "instance")} that only a backend’s own protocol uses.`,
      ),
  ];
}
