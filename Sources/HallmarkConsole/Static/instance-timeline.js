import { call } from "./api.js";
import { html } from "./dom.js";
import { capitalised, instant } from "./format.js";
import { fragment, searchLink } from "./links.js";
import { pagedList } from "./paged-list.js";
import { card, empty, table } from "./widgets.js";

const pageSize = 10;

const eventNames = new Map([
  ["register", "Enrolled"],
  ["renew", "Renewed its token"],
  ["delegate", "Got a delegated token"],
  ["client_attestation", "Got a client attestation"],
  ["finding", "New finding"],
  ["vouch for account", "A backend vouched for its account"],
  ["revoke instance", "Revoked"],
  ["unrevoke instance", "Restored"],
  ["untie instance", "Unlinked from its account"],
  ["delete instance", "Deleted"],
]);

/** @param {TimelineEntry} entry */
function row({ time, event, detail, address, actor }) {
  const details = [
    detail && (event === "finding" ? searchLink({ finding: detail }, detail) : html("bdi", "", detail)),
    address && html("span", "", "from ", searchLink({ network: address }, address)),
    actor && html("span", "muted", "by ", html("bdi", "", actor)),
  ];
  return [instant(time), html("div", "tags", html("span", "", eventNames.get(event) ?? capitalised(event)), details)];
}

/** @param {Instance} instance */
export function timelineCard({ instance_id: id, key_hash: subject }) {
  const list = pagedList({
    async load(before) {
      /** @type {{entries: TimelineEntry[], next?: string}} */
      const { entries, next } = await call("GET", `instances/${id}/timeline`, { query: { before, limit: pageSize } });
      return { items: entries, next };
    },
    draw: (entries) => table({ When: "time", What: "" }, entries.map(row), "log"),
    nothing: empty("Nothing on record", "Tokens, findings and changes appear here within a few seconds."),
    more: "Show older",
    failed: "Could not load the timeline",
  });
  return card("Timeline", html("a", { href: fragment("audit", { subject }) }, "Its audit trail"), list);
}
