import { ban, erase, instanceCount, liftBan } from "./account-actions.js";
import { clearAnnouncement } from "./announcement.js";
import { call, mayActAs } from "./api.js";
import { auditList } from "./audit-list.js";
import { fill, html } from "./dom.js";
import { textControl } from "./filter-form.js";
import { moment } from "./format.js";
import { instanceList } from "./instance-list.js";
import { fragment, remember } from "./links.js";
import { loaded } from "./loaded.js";
import { badge, button, card, empty, facts, form, pageHeading, remark, verbatim } from "./widgets.js";

const sources =
  "“Vouched for” means that your backend named the account. Any app can claim any account, even another user’s.";
const hint = "Account, as your backend names it";
const input = html("input", { type: "search", class: "grow", placeholder: hint, "aria-label": hint, ...verbatim });
const nameField = textControl("Account", input, input);
const results = html("div");

export const element = html(
  "div",
  "stack",
  pageHeading("Accounts", "Which instances an account has used, and whether it is banned or erased."),
  form("row", lookUp, input, html("button", "primary", "Search")),
  results,
);

function lookUp() {
  const account = nameField.read();
  clearAnnouncement();
  remember("accounts", { account });
  show({ filters: { account } });
}

/** @param {{filters: import("./links.js").Filters}} place */
export function show({ filters: { account = "" } }) {
  nameField.write(account);
  if (!account) {
    return fill(results, html("div", "card", empty("Name an account", "Give its whole name. Capitals matter.")));
  }
  const page = loaded(
    () => call("GET", "accounts", { query: { account } }),
    (summary, reload) => accountPage(account, summary, reload),
    "Could not show this account",
  );
  fill(results, page);
}

/** @param {import("./account-actions.js").Target} target @param {() => unknown} reload */
function actions(target, reload) {
  /** @param {string} label @param {typeof ban} act */
  const offer = (label, act) => button(label, () => act(target, reload));
  return [target.summary.banned_at ? offer("Lift the ban…", liftBan) : offer("Ban…", ban), offer("Erase…", erase)];
}

/** @param {Account} summary */
function erasure({ erased_at: time, instances }) {
  if (!time) return "Never";
  return `${moment(time)}${instances ? ". Instances have named it since" : ""}`;
}

/** @param {string} name @param {Account} summary @param {() => unknown} reload */
function accountPage(name, summary, reload) {
  const filters = { account: name };
  const title = html(
    "div",
    "row",
    html("h2", "", "Account ", html("bdi", "", name)),
    summary.banned_at && badge("bad", "Banned"),
    summary.erased_at && !summary.instances && badge("plain", "Erased"),
  );
  const standing = facts([
    ["Instances", instanceCount(summary)],
    ["Banned", summary.banned_at ? `Since ${moment(summary.banned_at)}` : "No"],
    ["Erased", erasure(summary)],
    ["In the audit trail", summary.label && html("code", "", summary.label)],
  ]);
  const nothing = empty("No instances", "An instance is listed once its app or your backend names this account.");
  const instances = instanceList("Its instances", { path: "instances", filters }, nothing);
  if (summary.instances) instances.append(remark(sources));
  return [
    html("div", "row apart", title, html("div", "row", mayActAs("investigator") && actions({ name, summary }, reload))),
    card("Standing", "", standing),
    instances,
    card(
      "Changes",
      html("a", { href: fragment("audit", filters) }, "Filter in the audit trail"),
      auditList(filters, empty("No changes", "Nobody has banned or erased it, or revoked one of its instances.")),
    ),
  ];
}
