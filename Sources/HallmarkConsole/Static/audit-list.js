import { call } from "./api.js";
import { html } from "./dom.js";
import { capitalised, instant } from "./format.js";
import { instanceLink } from "./links.js";
import { pagedList } from "./paged-list.js";
import { table } from "./widgets.js";

const pageSize = 25;

/** @param {AuditEntry} entry */
function row({ time, actor, action, subject, reason }) {
  const isInstance = action.endsWith(" instance") && /^[0-9a-f]{16}$/.test(subject);
  const named = isInstance ? instanceLink(subject) : html("bdi", "muted", subject);
  const change = html("div", "tags", html("span", "", capitalised(action)), named);
  return [instant(time), change, html("bdi", "", actor), reason && html("bdi", "", reason)];
}

/**
 * Lists the audit trail's entries, newest first.
 * @param {import("./links.js").Filters} filters @param {Node} nothing
 */
export function auditList(filters, nothing) {
  return pagedList({
    async load(before) {
      // One entry more than a page shows whether there are older ones.
      /** @type {{entries: AuditEntry[]}} */
      const { entries } = await call("GET", "audit", { query: { ...filters, before, limit: pageSize + 1 } });
      const next = entries.length > pageSize ? String(entries[pageSize - 1].number) : undefined;
      return { items: entries.slice(0, pageSize), next };
    },
    draw: (entries) => table({ When: "time", Change: "", By: "actor", Reason: "" }, entries.map(row), "log"),
    nothing,
    more: "Show older",
    failed: "Could not load the audit trail",
  });
}
