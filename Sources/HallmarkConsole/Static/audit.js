import { auditList } from "./audit-list.js";
import { fill, html } from "./dom.js";
import { filterForm, textFilter, timeFilter } from "./filter-form.js";
import { remember } from "./links.js";
import { button, card, empty, form, pageHeading } from "./widgets.js";

/** The field takes any other action too. */
const commonActions = [
  "revoke instance",
  "unrevoke instance",
  "delete instance",
  "untie instance",
  "ban account",
  "unban account",
  "erase account",
  "apply policy",
  "force policy",
  "revoke key",
];

const controls = {
  account: textFilter("Account", "As your backend names it"),
  subject: textFilter("Subject", "Instance ID or key hash"),
  action: textFilter("Action", "Such as ban account", commonActions),
  key: textFilter("By key", "A key’s name or ID"),
  since: timeFilter("Since"),
  until: timeFilter("Until"),
};
const fields = filterForm(controls);
const grid = html(
  "div",
  "filters thirds",
  Object.values(controls).map(({ element }) => element),
);
const clear = button("Clear filters", () => search({}), "quiet");
const results = html("div");

export const element = html(
  "div",
  "stack",
  pageHeading("Audit trail", "Who changed what, when and why. It names an account only by a keyed hash."),
  form("card stack", () => search(fields.read()), grid, html("div", "row", html("button", "primary", "Search"), clear)),
  results,
);

/** @param {import("./links.js").Filters} filters */
function search(filters) {
  remember("audit", filters);
  show({ filters });
}

/** @param {{filters: import("./links.js").Filters}} place */
export function show(place) {
  const filters = fields.write(place.filters);
  const nothing = Object.keys(filters).length
    ? empty("Nothing matches", "An entry must match every filter, and each filter must be whole.")
    : empty("No changes yet", "Each change to policy, keys, instances or accounts is kept here.");
  fill(results, card("Entries", "Newest first", auditList(filters, nothing)));
}
