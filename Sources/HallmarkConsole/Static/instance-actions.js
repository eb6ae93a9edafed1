import { call } from "./api.js";
import { makeChange } from "./change.js";
import { askForReason } from "./dialog.js";
import { html } from "./dom.js";
import { notice } from "./widgets.js";

export const revocationEffect =
  "Every guard refuses a revoked instance, even in observe mode. You can undo it. " +
  "Reinstalling the app makes a new instance, so to stop a person, ban their account.";
export const undoEffect = "A restored instance can get new tokens. Its earlier tokens and signed requests stay refused.";

/** @param {Instance} instance @param {string} action @param {string} reason @param {string} done */
async function send({ instance_id: id, key_hash: name }, action, reason, done) {
  await call("POST", `instances/${id}/${action}`, { query: { reason } });
  return notice("good", `${done} ${name}`);
}

/** @param {Instance} instance @param {() => unknown} reload */
export async function revoke(instance, reload) {
  const effect = instance.revoked_by_ban ? "It will stay revoked if its account’s ban is lifted." : revocationEffect;
  const question = { title: `Revoke ${instance.key_hash}?`, verb: "Revoke", dangerous: true };
  const reason = await askForReason(question, html("p", "", effect));
  if (reason) await makeChange(() => send(instance, "revoke", reason, "Revoked"), "Could not revoke it", reload);
}

/** @param {Instance} instance @param {() => unknown} reload */
export async function restore(instance, reload) {
  const question = { title: `Undo the revocation of ${instance.key_hash}?`, verb: "Restore", dangerous: false };
  const reason = await askForReason(question, html("p", "", undoEffect));
  if (reason) await makeChange(() => send(instance, "unrevoke", reason, "Restored"), "Could not restore it", reload);
}
