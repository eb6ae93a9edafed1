import { call, newestOnly } from "./api.js";
import { fill, html } from "./dom.js";
import { inspectionReport } from "./inspector-report.js";
import { button, card, empty, failure, field, folded, form, pageHeading, remark, verbatim } from "./widgets.js";

/** @param {string} label @param {string} placeholder @param {string} [list] */
const input = (label, placeholder, list) => ({ label, control: html("input", { placeholder, list, ...verbatim }) });

const environments = ["", "production", "development"].map((value) =>
  html("option", { value }, value || "As in the JSON, or production"),
);

/** @type {Record<string, {label: string, control: HTMLInputElement | HTMLSelectElement}>} */
const inputs = {
  app_id: input("App ID", "ABCDE12345.com.example.app", "apps"),
  environment: { label: "Environment", control: html("select", "", environments) },
  challenge: input("Challenge", "The text that the app hashed"),
  public_key: input("Public key", "Base64, for an assertion or receipt"),
  signers: input("Signers", "For Android: SHA-256, with commas between"),
  client_data: input("Client data", "Base64, in place of the challenge"),
  client_data_hash: input("Client data hash", "Base64, as passed to the OS"),
  key_id: input("Key ID", "The one in the attestation"),
  previous_counter: input("Previous counter", "0"),
  at: input("As of", "2026-10-12T06:20:13Z"),
};
/** These are three ways to give the data that the phone signed. A request may use only one. */
const signedForms = ["challenge", "client_data", "client_data_hash"];

const inspecting = newestOnly();
const apps = html("datalist", { id: "apps" });
const evidence = html("textarea", {
  class: "mono",
  rows: 9,
  required: true,
  placeholder: "Base64, an Android chain in PEM, or the JSON that hallmark emulate attest prints",
  ...verbatim,
});
const fields = Object.values(inputs).map(({ label, control }) => field(label, control));
const rare = folded("More inputs", html("div", "columns fields", fields.slice(4)));
const report = html("div", "stack");
const request = form(
  "card stack",
  inspect,
  field("Attestation, assertion or receipt", evidence),
  remark("Evidence in JSON carries its own inputs. Any that you give here override them."),
  html("div", "columns fields", fields.slice(0, 4)),
  rare,
  apps,
  html("div", "row", html("button", "primary", "Inspect"), button("Clear", clear, "quiet")),
);

export const element = html(
  "div",
  "stack",
  pageHeading("Inspector", "Paste evidence to see each step of its verification. Nothing is stored or marked as used."),
  html("div", "columns top", request, report),
);

export function show() {
  if (!report.hasChildNodes()) clear();
}

/** @param {string[]} ids */
export function suggestApps(ids) {
  fill(
    apps,
    ids.map((value) => html("option", { value })),
  );
}

/** @param {string[]} missing */
function markMissing(missing) {
  for (const [name, { control }] of Object.entries(inputs))
    control.setAttribute("aria-invalid", String(missing.includes(name)));
}

function clear() {
  request.reset();
  markMissing([]);
  const advice = ["With no phone at hand, ", html("code", "", "hallmark emulate attest"), " prints some to paste."];
  const invite = () => fill(report, card("Result", "", empty("Nothing inspected yet", advice)));
  inspecting(Promise.resolve(), invite, invite);
}

/** @param {string} name @param {string} value */
async function retryWith(name, value) {
  if (signedForms.includes(name)) for (const other of signedForms) inputs[other].control.value = "";
  inputs[name].control.value = value;
  rare.open ||= rare.contains(inputs[name].control);
  await inspect();
}

function inspect() {
  const given = Object.entries(inputs)
    // A space in a challenge changes its hash.
    .map(([name, { control }]) => [name, name === "challenge" ? control.value : control.value.trim()])
    .filter(([, value]) => value);
  /** @param {Node[]} content */
  const present = (...content) => {
    const result = html("div", { class: "stack", tabindex: -1 }, content);
    fill(report, result);
    result.focus({ preventScroll: true });
    result.querySelector(".notice")?.scrollIntoView({ block: "nearest" });
  };
  return inspecting(
    call("POST", "inspect", { body: JSON.stringify({ evidence: evidence.value, ...Object.fromEntries(given) }) }),
    (/** @type {Inspection} */ inspection) => {
      const missing = inspection.missing.map((name) => (name === "client_data" ? "challenge" : name));
      markMissing(missing);
      present(...inspectionReport({ ...inspection, missing }, (name) => inputs[name]?.label, retryWith));
    },
    (error) => present(failure("Could not inspect this", error, inspect)),
  );
}
