import { call, hasCode, mayActAs, newestOnly } from "./api.js";
import { confirmed } from "./dialog.js";
import { fill, html } from "./dom.js";
import { editor } from "./editor.js";
import { apply, previewOf, rollBack } from "./policy-change.js";
import { policyHistory } from "./policy-history.js";
import { previewReport } from "./policy-preview.js";
import { badge, button, card, empty, failure, folded, listing, notice, pageHeading } from "./widgets.js";

const example = `{
  guards: { token: { mode: "observe", quota: { requests: 500, seconds: 3600 } } },
  minimum_os_version: { iOS: "16.0" },
  minimum_app_version: "1.2",
  vulnerable_classes: [{ id: "CVE-2019-8900", models: ["iPhone10,*"] }],
  thresholds: { risk_metric: 20, networks_per_hour: 10 },
  outcomes: { "signal:debugger": "deny" },
}`;

/**
 * The version that the draft started from.
 * @type {PolicyText | undefined}
 */
let base;
const loading = newestOnly();
const previewing = newestOnly();

const state = html("span", "row");
const message = html("div", { tabindex: -1 });
const effect = html("div", "stack");
const draft = editor("Policy document", edited);
const versions = policyHistory((version) => change(() => rollBack(version), "Could not roll back"));
const discard = button("Discard edits…", discardEdits, "quiet");
const applyButton = button("Apply…", applyDraft);
const readOnly = html("span", "muted small", "Only an admin can apply a policy.");
const tools = html("div", "row", button("Preview", preview, "primary"), applyButton, readOnly, discard);
const documentCard = card("Document", state, draft.element, tools, folded("An example", listing(example)));
const effectCard = card("Effect on today’s instances", "", effect);
const workspace = html("div", { class: "workspace", hidden: true }, documentCard, effectCard, versions.element);

export const element = html(
  "div",
  "stack",
  pageHeading("Policy", "Which phones to trust, and which guards only observe."),
  message,
  workspace,
);

export function show() {
  applyButton.hidden = !mayActAs("admin");
  readOnly.hidden = mayActAs("admin");
  fill(message);
  return load();
}

const isEdited = () => base !== undefined && draft.text !== base.source;

addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());

function edited() {
  fill(state, `Version ${base?.version}`, isEdited() ? badge("warn", "Edited") : badge("good", "In force"));
  discard.hidden = !isEdited();
  // An edit makes the preview out of date, so this clears it and ignores any that is still loading.
  const invite = () =>
    fill(effect, empty("No preview yet", "Preview counts whom this text would lock out, and changes nothing."));
  previewing(Promise.resolve(), invite, invite);
}

/**
 * Normalises line endings as a text area does, so that this difference does not count as an edit.
 * @param {PolicyText} policy @param {string} [text]
 */
function rebase({ version, source }, text = source) {
  base = { version, source: source.replace(/\r\n?/g, "\n") };
  draft.text = text;
}

/** @param {PolicyText} policy @param {string} [text] */
function startOver(policy, text) {
  rebase(policy, text);
  fill(message);
  draft.element.querySelector("textarea")?.focus();
}

async function discardEdits() {
  if (!(await confirmed({ title: "Discard your edits?", verb: "Discard", dangerous: true })) || !base) return;
  startOver(base);
  await load();
}

/** Loads the current policy. If the draft has edits, it keeps them and shows the conflict. */
function load() {
  versions.load();
  return loading(
    call("GET", "policy/versions/current"),
    (/** @type {PolicyText} */ current) => {
      workspace.hidden = false;
      if (current.version === base?.version) return;
      if (isEdited() && draft.text !== current.source) announce(conflict(current));
      else rebase(current);
    },
    (error) => fill(message, failure("Could not load the policy", error, show)),
  );
}

/** @param {PolicyText} current */
function conflict(current) {
  const keep = button("Keep my text", () => startOver(current, draft.text));
  const take = button(`Discard mine for version ${current.version}`, () => startOver(current));
  const advice =
    "Your text is not applied. Copy into it what you need from this version, which applying yours would replace.";
  return notice(
    "warn",
    `Version ${current.version} came into force while you were editing`,
    advice,
    listing(current.source),
    html("div", "row", keep, take),
  );
}

/** @param {Node} news */
function announce(news) {
  fill(message, news);
  message.focus();
}

async function preview() {
  await previewing(
    previewOf(draft.text),
    (result) => fill(effect, previewReport(result)),
    (error) =>
      fill(effect, failure(hasCode(error, "malformed") ? "This policy is not valid" : "Could not preview it", error)),
  );
  // On a phone the preview is off the screen, below the editor.
  effect.firstElementChild?.scrollIntoView({ block: "nearest" });
}

function applyDraft() {
  return change(async () => {
    const source = draft.text;
    const record = base && (await apply(source, base.version));
    if (record) rebase({ version: record.version, source }, draft.text);
    return record;
  }, "Could not apply the policy");
}

/** @param {() => Promise<PolicyVersion | undefined>} attempt @param {string} failed */
async function change(attempt, failed) {
  try {
    const record = await attempt();
    if (!record) return;
    announce(notice("good", `Version ${record.version} is in force`, "Every replica has it within a second."));
    await load();
  } catch (error) {
    announce(failure(failed, error));
    if (hasCode(error, "policy_changed")) await load();
  }
}
