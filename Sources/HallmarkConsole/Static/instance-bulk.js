import { announce } from "./announcement.js";
import { call } from "./api.js";
import { askForReason } from "./dialog.js";
import { html } from "./dom.js";
import { counted, grouped } from "./format.js";
import { revocationEffect, undoEffect } from "./instance-actions.js";
import { findInstances, pageLimit } from "./instance-search.js";
import { accountWithSource, statusBadge } from "./instance-table.js";
import { facts, failure, notice, remark, table } from "./widgets.js";

/** @typedef {import("./progress.js").Progress} Progress */
/**
 * @typedef {{label: string, path: string, verb: string, done: string, dangerous: boolean, effect: string,
 *   appliesTo: (instance: Instance) => boolean, others: string}} BulkChange
 */

const matchLimit = 10_000;
const sampleSize = 5;

/** @type {BulkChange} */
export const revokeAll = {
  label: "Revoke all…",
  path: "bulk/revoke",
  verb: "Revoke",
  done: "Revoked",
  dangerous: true,
  effect: revocationEffect,
  appliesTo: (instance) => !instance.revoked_at,
  others: "revoked already",
};

/** @type {BulkChange} */
export const restoreAll = {
  label: "Undo revocations…",
  path: "bulk/unrevoke",
  verb: "Restore",
  done: "Restored",
  dangerous: false,
  effect: undoEffect,
  appliesTo: (instance) => Boolean(instance.revoked_at) && !instance.revoked_by_ban,
  others: "not revoked, or revoked by an account’s ban",
};

/**
 * Finds every match, and changes exactly those that the user then confirms, whatever matches by that time.
 * @param {BulkChange} change @param {import("./instance-search.js").Search} search
 * @param {[string, Node][]} filters The search, in words. @param {Progress} progress
 * @returns {Promise<boolean>} Whether anything may have changed.
 */
export async function changeAll(change, search, filters, progress) {
  progress.proceed("Finding every match…");
  const { items: matches } = await findInstances(search, undefined, matchLimit + 1, progress);
  progress.requireShown();
  progress.clear();
  if (matches.length > matchLimit) {
    const title = `More than ${grouped(matchLimit)} instances match`;
    announce(notice("warn", title, "Nothing has changed. Narrow the search, for example by the time of enrolment."));
    return false;
  }
  const chosen = matches.filter(change.appliesTo);
  if (!chosen.length) {
    announce(notice("info", `Nothing to ${change.verb.toLowerCase()}`, `Every match is ${change.others}.`));
    return false;
  }
  const verb = `${change.verb} ${counted(chosen.length, "instance")}`;
  const leftOut = matches.length - chosen.length;
  const reason = await askForReason(
    { title: `${verb}?`, verb, dangerous: change.dangerous },
    html("p", "", change.effect),
    facts(filters),
    sample(chosen),
    leftOut > 0 && remark(`This leaves out ${grouped(leftOut)} that ${leftOut > 1 ? "are" : "is"} ${change.others}.`),
  );
  if (reason) announce(await send(change, chosen, reason, progress));
  return Boolean(reason);
}

/** @param {Instance[]} instances */
function sample(instances) {
  const rows = instances
    .slice(0, sampleSize)
    .map((one) => [html("code", "", one.key_hash), statusBadge(one), accountWithSource(one)]);
  const title = instances.length > sampleSize ? `The first ${sampleSize}` : "Key hash";
  return table({ [title]: "unbroken", Status: "", Account: "" }, rows);
}

/**
 * This goes on if the user leaves the view, because they have confirmed all of it.
 * @param {BulkChange} change @param {Instance[]} instances @param {string} reason @param {Progress} progress
 */
async function send({ path, done }, instances, reason, progress) {
  const total = counted(instances.length, "instance");
  let changed = 0;
  for (let start = 0; start < instances.length; start += pageLimit) {
    progress.show(`${done} ${grouped(changed)} of ${total} so far.`);
    const ids = instances.slice(start, start + pageLimit).map((instance) => instance.instance_id);
    try {
      changed += (await call("POST", path, { body: JSON.stringify({ instance_ids: ids, reason }) })).changed.length;
    } catch (error) {
      const problem = failure(`Stopped after ${grouped(start)} of ${total}`, error);
      problem.append(html("p", "", "Some of the rest may have changed too. It is safe to repeat this."));
      return problem;
    }
  }
  const unchanged = instances.length - changed;
  const others = unchanged > 0 && `The other ${grouped(unchanged)} had changed meanwhile, or belong to a banned account.`;
  return notice("good", `${done} ${counted(changed, "instance")}`, others);
}
