import { html } from "./dom.js";
import { capitalised, moment, platformName } from "./format.js";
import { accountLink, instanceLink, searchLink } from "./links.js";
import { badge, table } from "./widgets.js";

/** @type {Record<string, import("./widgets.js").Tone | undefined>} */
const tones = { allowed: "good", flagged: "warn", denied: "bad", revoked: "bad" };

/** @param {Instance} instance */
export const statusBadge = ({ status }) => badge(tones[status] ?? "plain", capitalised(status));

/** @param {Instance} instance */
export const reportedSystem = ({ device }) => device && `${device.os ?? ""} ${device.os_version}`.trim();

/**
 * An app can claim any account, so an account is never shown without who named it.
 * @param {Instance} instance
 */
export function accountWithSource({ account, account_source: source }) {
  if (!account) return undefined;
  const label = source === "backend" ? badge("plain", "Vouched for") : badge("warn", "App’s claim");
  return html("div", "tags", accountLink(account), label);
}

/** @param {Instance} instance */
function standing(instance) {
  const { status, findings, denial } = instance;
  // A search by finding lists no revoked instance, and a refusal such as leaked_key is searched for by its code.
  const names = status === "revoked" ? [] : [...new Set(findings.map(({ name }) => name))];
  if (status === "denied" && denial && !findings.some(({ code }) => code === denial.code)) names.push(denial.code);
  const links = names.map((finding) => searchLink({ finding }, finding));
  return html("div", "tags", statusBadge(instance), links);
}

/**
 * The model and the OS that policy judges: the certified ones, where there are any.
 * @param {Instance} instance
 */
function judgedDevice(instance) {
  const { android, device } = instance;
  const system = android ? `Android ${android.os_version ?? device?.os_version ?? ""}` : reportedSystem(instance);
  return [html("bdi", "", android?.model ?? device?.model ?? "Not reported"), " ", html("bdi", "muted", system)];
}

/** @param {Instance[]} instances */
export function instanceTable(instances) {
  const columns = {
    "Key hash": "",
    Status: "",
    Account: "",
    Platform: "optional wide",
    Phone: "optional",
    "App version": "optional wide",
    "Last seen": "optional",
  };
  return table(
    columns,
    instances.map((instance) => [
      instanceLink(instance.instance_id),
      standing(instance),
      accountWithSource(instance),
      platformName(instance.platform),
      judgedDevice(instance),
      instance.device?.app_version,
      moment(instance.last_seen_at),
    ]),
    "wraps",
  );
}
