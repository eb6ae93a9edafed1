import { call } from "./api.js";
import { makeChange } from "./change.js";
import { askForReason } from "./dialog.js";
import { html } from "./dom.js";
import { counted, grouped } from "./format.js";
import { facts, field, notice } from "./widgets.js";

/**
 * With `through`, the service checks that a backend has vouched for that instance's account.
 * @typedef {{name: string, summary: Account, through?: Instance}} Target
 */

/** The service counts only one more than this. */
const countLimit = 1000;

/** @param {Account} summary */
export const instanceCount = ({ instances }) =>
  instances > countLimit ? `Over ${grouped(countLimit)}` : grouped(instances);

/** @param {Target} target */
const about = ({ name, summary }) =>
  facts([
    ["Account", html("bdi", "", name)],
    ["Instances", instanceCount(summary)],
  ]);

const outcomes = {
  ban: ["The account is banned", "revoked"],
  unban: ["The ban is lifted", "restored"],
  erase: ["The account is erased", "deleted"],
};

/** @param {keyof outcomes} action @param {Target} target @param {string} reason */
async function send(action, { name, through }, reason) {
  const request = through ? { instance: through.instance_id, reason } : { account: name, reason };
  const { changed } = await call("POST", `accounts/${action}`, { body: JSON.stringify(request) });
  const [title, verb] = outcomes[action];
  return notice("good", title, `That ${verb} ${counted(changed, "instance")}.`);
}

/** @param {Target} target @param {() => unknown} reload */
export async function ban(target, reload) {
  const effect =
    "This revokes its instances, and each one that names it later, so a reinstall does not help. You can lift the ban.";
  const caution =
    "An app can claim another user’s account. Go by an instance that a backend vouched for, or by your own records.";
  const reason = await askForReason(
    { title: "Ban this account?", verb: "Ban", dangerous: true },
    html("p", "", effect),
    about(target),
    !target.through && notice("warn", "Be sure that it is the right person", caution),
  );
  if (reason) await makeChange(() => send("ban", target, reason), "Could not ban the account", reload);
}

/** @param {Target} target @param {() => unknown} reload */
export async function liftBan(target, reload) {
  const effect =
    "This restores the instances that the ban revoked. Their earlier tokens and signed requests stay refused.";
  const question = { title: "Lift the ban of this account?", verb: "Lift the ban", dangerous: false };
  const reason = await askForReason(question, html("p", "", effect), about(target));
  if (reason) await makeChange(() => send("unban", target, reason), "Could not lift the ban", reload);
}

/** @param {Target} target @param {() => unknown} reload */
export async function erase(target, reload) {
  const effect =
    "It deletes the account’s instances, with their activity and addresses. " +
    "A ban stays, and the audit trail keeps only a keyed hash of the name.";
  const word = html("input", { required: true, pattern: " *[Ee]rase *", title: "erase", autocomplete: "off" });
  const reason = await askForReason(
    { title: "Erase this account?", verb: "Erase for good", dangerous: true },
    notice("warn", "This cannot be undone", effect),
    about(target),
    field("Type “erase” to confirm", word),
  );
  if (reason) await makeChange(() => send("erase", target, reason), "Could not erase the account", reload);
}
