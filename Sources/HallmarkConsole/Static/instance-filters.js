import { fill, html } from "./dom.js";
import { choiceFilter, filterForm, textControl, textFilter, timeFilter } from "./filter-form.js";
import { button, folded, form, remark, verbatim } from "./widgets.js";

/** @typedef {import("./links.js").Filters} Filters */

/** The field takes any other finding too. */
const commonFindings = [
  "many_networks",
  "request_rate",
  "many_instances",
  "risk_metric",
  "assertion_rate",
  "counter_jump",
  "update_required",
  "insecure_boot",
  "leaked_key",
  "signal:debugger",
];

/** @param {(filters: Filters) => void} search */
export function instanceFilters(search) {
  const hint = "Instance ID, key hash or account";
  const input = html("input", { type: "search", class: "grow", placeholder: hint, "aria-label": hint, ...verbatim });
  const others = {
    network: textFilter("Address or network", "Such as 203.0.113.7"),
    status: choiceFilter("Status", ["allowed", "flagged", "denied", "revoked"]),
    finding: textFilter("Finding", "Such as many_networks", commonFindings),
    platform: choiceFilter("Platform", ["apple", "android"]),
    model: textFilter("Model", "Such as iPhone17,1"),
    os_version: textFilter("OS version", "Such as 18 or 18.1"),
    app_version: textFilter("App version", "Such as 3 or 3.1"),
    enrolled_after: timeFilter("Enrolled after"),
    enrolled_before: timeFilter("Enrolled before"),
    seen_after: timeFilter("Last seen after"),
    seen_before: timeFilter("Last seen before"),
    revoked_after: timeFilter("Revoked after"),
    revoked_before: timeFilter("Revoked before"),
  };
  const fields = filterForm({ account: textControl("Account", input, input), ...others });
  const submit = () => search(fields.read());
  others.enrolled_after.element.classList.add("new-row");
  const elements = Object.values(others).map(({ element }) => element);
  const help = remark("An address stands for its /24 or /48. Models and versions also match what the app reports.");
  const clear = button("Clear filters", () => search({}), "quiet");
  const buttons = html("div", "row", html("button", "", "Apply filters"), clear);
  const more = folded("Filters", html("div", "card stack", html("div", "filters", elements), help, buttons));
  const inUse = html("p", "tags");
  let account = "";
  input.addEventListener("input", () => account && !input.value && submit());

  const bar = html("div", "row", input, html("button", "primary", "Search"));
  return {
    element: form("stack tight", submit, bar, more, inUse),
    describe: fields.describe,
    /**
     * Fills the fields. Those in use are also listed, because they may be folded away.
     * @param {Filters} asked
     */
    write(asked) {
      const filters = fields.write(asked);
      account = filters.account ?? "";
      const tags = fields.describe(filters).map(([label, value]) => html("span", "filter", `${label}: `, value));
      fill(inUse, Object.keys(others).some((name) => filters[name]) && tags);
      return filters;
    },
    fold: () => (more.open = false),
  };
}
