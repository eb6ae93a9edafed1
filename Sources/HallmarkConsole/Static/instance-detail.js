import { ban, instanceCount, liftBan } from "./account-actions.js";
import { call, mayActAs } from "./api.js";
import { remedies } from "./causes.js";
import { fill, html } from "./dom.js";
import { counted, moment } from "./format.js";
import { restore, revoke } from "./instance-actions.js";
import { activityCard } from "./instance-activity.js";
import { certifiedCard, deviceCard, playIntegrityCard } from "./instance-device.js";
import { networksCard, sameAccountCard, sameNetworkCard } from "./instance-neighbours.js";
import { accountWithSource, statusBadge } from "./instance-table.js";
import { timelineCard } from "./instance-timeline.js";
import { searchLink } from "./links.js";
import { loaded } from "./loaded.js";
import { badge, button, card, empty, facts, notice, remark } from "./widgets.js";

/** @typedef {{instance: Instance, account?: Account}} Subject */

/** The most that the API takes. The service gives what it has kept. */
const activityDays = 400;

/** @param {Instance} instance */
function verdict({ denial, findings }) {
  if (denial) return notice("bad", `This instance is refused, with ${denial.code}`, denial.detail, remedies[denial.code]);
  const flags = findings.map(({ name }) => name).join(", ");
  return notice(flags ? "warn" : "good", `Policy accepts this instance${flags && `, flagged with ${flags}`}`);
}

/** @param {Instance} instance */
function latestRefusal({ last_refusal: refusal, granted_at: granted, denial }) {
  if (!refusal) {
    return empty(
      "None on record",
      "One whose signature did not verify is only in the service’s log, under this key hash.",
    );
  }
  return html(
    "div",
    "stack tight",
    html("p", "", html("code", "", refusal.code), html("span", "muted", ` at ${refusal.place}`)),
    html("p", "", refusal.detail),
    remark(
      granted && granted > refusal.time
        ? "It has got a token since."
        : refusal.code !== denial?.code && remedies[refusal.code],
    ),
  );
}

/** @param {Instance} instance */
function findingsOf({ findings }) {
  if (!findings.length) return empty("No findings", "Today’s policy has nothing against it.");
  return findings.map(({ name, outcome, rule, detail }) => {
    const label = outcome === "deny" ? badge("bad", "Denies") : badge("warn", "Flags");
    return html(
      "div",
      "",
      html("p", "row", searchLink({ finding: name }, name), label),
      html("p", "", detail),
      rule !== name && remark(`Rule: ${rule}`),
    );
  });
}

/** @param {Subject} subject */
function accountCard({ instance, account }) {
  if (!account) return card("Account", "", empty("None", "Neither its app nor your backend has named an account."));
  const warning =
    "Any app can claim another user’s account, so you cannot ban it from here. " +
    "Revoke this instance, or check your own records.";
  return card(
    "Account",
    account.banned_at && badge("bad", "Banned"),
    facts([
      ["Name", accountWithSource(instance)],
      ["Vouched on", moment(instance.vouched_at)],
      ["Instances", instanceCount(account)],
      ["Banned since", moment(account.banned_at)],
    ]),
    instance.account_source !== "backend" && notice("warn", "Only the app claims this account", warning),
  );
}

/** @param {Instance} instance */
function useThisHour({ requests_this_hour: requests, networks_this_hour: networks = 0 }) {
  if (!requests) return undefined;
  const use = `${counted(requests, "request")} from ${counted(networks, "network")}`;
  return `In its current hour, guards have accepted ${use}.`;
}

/** @param {Subject} subject @param {() => unknown} reload */
function actions({ instance, account: summary }, reload) {
  if (instance.deleted_at || !mayActAs("investigator")) return [];
  const isBanned = Boolean(summary?.banned_at);
  const { account: name, account_source: source } = instance;
  const target = name && summary && source === "backend" && { name, summary, through: instance };
  return [
    !instance.revoked_at && button("Revoke…", () => revoke(instance, reload)),
    instance.revoked_by_ban && button("Keep revoked…", () => revoke(instance, reload)),
    // The service restores no instance of a banned account.
    instance.revoked_at && !isBanned && button("Undo the revocation…", () => restore(instance, reload)),
    target && !isBanned && button("Ban the account…", () => ban(target, reload)),
    target && isBanned && button("Lift the ban…", () => liftBan(target, reload)),
  ];
}

/**
 * One reply fills two parts of the page.
 * @param {Instance} instance
 */
function activityAndNeighbours(instance) {
  const neighbours = html("div", "stack");
  const activity = loaded(
    () => call("GET", `instances/${instance.instance_id}/activity`, { query: { days: activityDays } }),
    (/** @type {Activity} */ reply) => {
      fill(neighbours, sameAccountCard(instance, reply), sameNetworkCard(reply));
      return html("div", "columns", activityCard(reply), networksCard(reply));
    },
    "Could not load its activity",
  );
  return [activity, neighbours];
}

/** @param {Subject} subject @param {() => unknown} reload */
function details(subject, reload) {
  const { instance } = subject;
  const { android, deleted_at: deletedAt } = instance;
  const title = html("div", "row", html("h2", "", `Instance ${instance.key_hash}`), statusBadge(instance));
  const standing = [
    card("Findings", "Under today’s policy", findingsOf(instance), remark(useThisHour(instance))),
    card("Latest refusal", moment(instance.last_refusal?.time), latestRefusal(instance)),
    accountCard(subject),
  ];
  const [activity, neighbours] = deletedAt ? [] : activityAndNeighbours(instance);
  const playIntegrity = android?.play_integrity && playIntegrityCard(android.play_integrity);
  return [
    html("div", "row apart", title, html("div", "row", actions(subject, reload))),
    verdict(instance),
    !deletedAt && html("div", "columns narrow", standing),
    activity,
    html("div", "columns top", timelineCard(instance), deviceCard(instance)),
    android && html("div", "columns top", certifiedCard(android), playIntegrity),
    neighbours,
  ];
}

/** @param {string} name An instance's ID or key hash. */
export function instancePage(name) {
  /** @returns {Promise<Subject>} */
  async function load() {
    /** @type {Instance} */
    const instance = await call("GET", `instances/${encodeURIComponent(name)}`);
    const { account } = instance;
    return { instance, account: account ? await call("GET", "accounts", { query: { account } }) : undefined };
  }
  return loaded(load, details, "Could not show this instance");
}
