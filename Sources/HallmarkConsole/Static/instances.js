import { clearAnnouncement } from "./announcement.js";
import { call, hasCode, mayActAs, newestOnly } from "./api.js";
import { fill, html } from "./dom.js";
import { changeAll, restoreAll, revokeAll } from "./instance-bulk.js";
import { instancePage } from "./instance-detail.js";
import { instanceFilters } from "./instance-filters.js";
import { instanceList, latestList } from "./instance-list.js";
import { accountLink, instanceLink, remember } from "./links.js";
import { empty, failure, notice, pageHeading } from "./widgets.js";

/** @typedef {import("./links.js").Filters} Filters */

const loading = newestOnly();
const results = html("div", "stack");
const fields = instanceFilters((filters) => {
  clearAnnouncement();
  remember("instances", filters);
  search(filters);
});

export const element = html(
  "div",
  "stack",
  pageHeading("Instances", "Each is one installed copy of your app. Find one to see what it did, or why it is refused."),
  fields.element,
  results,
);

/** @param {import("./links.js").Place} place Its subject, if it has one, is an instance's ID or key hash. */
export function show({ subject, filters }) {
  if (!subject) return search(filters);
  fields.write({});
  fields.fold();
  fill(results, html("p", "", html("a", { href: latestList }, "← Back to the list")), instancePage(subject));
}

/** @param {Filters} asked */
function search(asked) {
  const filters = fields.write(asked);
  const { account = "", ...others } = filters;
  if (Object.keys(others).length || !/^([0-9a-f]{16}){1,2}$/i.test(account)) return fill(results, matches(filters));
  const waiting = empty("Loading…");
  fill(results, waiting);
  loading(
    lookUp(account),
    ({ instance, isAccount, advice }) => {
      if (!waiting.isConnected) return;
      if (instance && !isAccount) return location.replace(`#instances/${instance.instance_id}`);
      const namesake = instance && notice("info", "An instance has that name too", instanceLink(instance.instance_id));
      fill(results, namesake, matches(filters, advice));
    },
    (error) => waiting.replaceWith(failure("Could not search", error, () => search(filters))),
  );
}

/**
 * An account may look like an ID, so such text is looked up as both.
 * @param {string} text @returns {Promise<{instance?: Instance, isAccount?: boolean, advice?: string}>}
 */
async function lookUp(text) {
  try {
    const instance = await call("GET", `instances/${text}`);
    return { instance, isAccount: (await call("GET", "accounts", { query: { account: text } })).instances > 0 };
  } catch (error) {
    if (hasCode(error, "not_found") && error instanceof Error) return { advice: error.message };
    throw error;
  }
}

/** @param {Filters} filters @param {string} [advice] */
function matches(filters, advice) {
  /** @type {import("./instance-search.js").Search} */
  const query = { path: "instances", filters };
  if (!Object.keys(filters).length) {
    const none = empty("No instances yet", "An instance appears here once it has enrolled.");
    return instanceList("All instances", query, none);
  }
  /** @param {import("./instance-bulk.js").BulkChange} change @returns {import("./instance-list.js").Tool} */
  const tool = (change) => ({
    label: change.label,
    failed: "Could not find every match",
    async run(progress) {
      if ((await changeAll(change, query, fields.describe(filters), progress)) && list.isConnected) search(filters);
    },
  });
  /** @param {Instance[]} shown */
  function tools(shown) {
    if (!mayActAs("investigator")) return [];
    if (filters.status === "revoked") return [tool(restoreAll)];
    return (shown.some(restoreAll.appliesTo) ? [revokeAll, restoreAll] : [revokeAll]).map(tool);
  }
  const list = instanceList("Matches", query, nothing(filters, advice), tools);
  return list;
}

/** @param {Filters} filters @param {string} [advice] */
function nothing({ account, ...others }, advice) {
  if (!account || Object.keys(others).length) {
    return empty("Nothing matches", "An instance must match every filter. New activity takes a few seconds to appear.");
  }
  const forms =
    "Give a whole instance ID (32 hex digits), a key hash (16), or an account exactly as your backend names it.";
  const next = [" To see whether it is a banned or erased account, open ", accountLink(account), "."];
  return empty("Nothing matches", advice ?? forms, next);
}
