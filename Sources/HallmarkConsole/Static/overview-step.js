import { call } from "./api.js";
import { html } from "./dom.js";
import { confirmChange } from "./policy-change.js";
import { remark } from "./widgets.js";

/**
 * The overview's refresh reuses buttons without their listeners, so the button names its guard in an attribute.
 * @param {string} name @param {Rule} rule
 */
export const stepButton = (name, rule) =>
  html("button", { type: "button", class: "primary", "data-step": name }, stepName(rule));

/** @param {Rule} rule */
function stepName({ enforce_percent: percent, enforce_only: codes }) {
  if (percent < 100) return `Enforce for ${percent}% of clients`;
  return codes ? "Enforce for all clients" : "Enforce everything";
}

/**
 * Applies a guard's next step, if the admin confirms it. The service refuses it if the policy has changed since the
 * overview was read, because the step could then undo someone else's.
 * @param {Overview} overview @param {string} name
 */
export async function takeStep(overview, name) {
  const rule = overview.guards.find((guard) => guard.name === name)?.next_step?.rule;
  if (!rule) return;
  const policy = await call("GET", "policy");
  const entry = {
    ...policy.guards?.[name],
    mode: rule.mode,
    enforce_percent: rule.enforce_percent < 100 ? rule.enforce_percent : undefined,
    enforce_only: rule.enforce_only,
  };
  const source = JSON.stringify({ ...policy, guards: { ...policy.guards, [name]: entry } }, undefined, 2);
  const caution = remark("The new version is plain JSON. Comments stay in the history, where you can also roll back.");
  const agreed = await confirmChange(source, `${stepName(rule)} at ${name}?`, "Enforce", caution);
  if (!agreed) return;
  const query = { force: agreed.force, note: `${name}: ${stepName(rule).toLowerCase()}` };
  await call("PUT", "policy", { body: source, version: overview.policy_version, query });
}
