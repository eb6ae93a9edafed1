import { call } from "./api.js";
import { confirmed } from "./dialog.js";
import { html } from "./dom.js";
import { lockOut, previewSummary } from "./policy-preview.js";
import { field, folded, listing } from "./widgets.js";

/** @param {string} source @returns {Promise<Preview>} */
export const previewOf = (source) => call("POST", "policy/preview", { body: source });

/**
 * Previews a change and asks the admin to confirm it. Only a preview detects that most instances would be denied.
 * @param {string} source @param {string} title @param {string} verb @param {Node} extra
 * @returns {Promise<{force: boolean, inForce: number} | undefined>} Undefined if the admin cancels.
 */
export async function confirmChange(source, title, verb, extra) {
  const preview = await previewOf(source);
  const force = Boolean(lockOut(preview));
  const override =
    force &&
    html("label", "", html("input", { type: "checkbox", required: true }), "Force it, though it locks users out");
  const question = { title, verb, dangerous: force || preview.newly_denied > 0 };
  const isAgreed = await confirmed(question, previewSummary(preview), extra, override);
  return isAgreed ? { force, inForce: preview.policy_version } : undefined;
}

/** @param {string} source @param {number} replacing @returns {Promise<PolicyVersion | undefined>} */
export async function apply(source, replacing) {
  const note = html("input", { maxlength: 256, autocomplete: "off" });
  const agreed = await confirmChange(source, "Apply this policy?", "Apply", field("Note for the history (optional)", note));
  const query = { force: agreed?.force, note: note.value.trim() };
  return agreed && call("PUT", "policy", { body: source, version: replacing, query });
}

/** @param {number} version @returns {Promise<PolicyVersion | undefined>} */
export async function rollBack(version) {
  /** @type {PolicyText} */
  const { source } = await call("GET", `policy/versions/${version}`);
  const agreed = await confirmChange(
    source,
    `Roll back to version ${version}?`,
    "Roll back",
    folded("Its text", listing(source)),
  );
  return agreed && call("POST", "policy/rollback", { version: agreed.inForce, query: { force: agreed.force, version } });
}
