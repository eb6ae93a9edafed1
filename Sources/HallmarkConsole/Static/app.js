import * as accounts from "./accounts.js";
import { clearAnnouncement } from "./announcement.js";
import { newestOnly, signIn } from "./api.js";
import * as audit from "./audit.js";
import { dismissDialog } from "./dialog.js";
import { byID, fill } from "./dom.js";
import * as flagged from "./flagged.js";
import { capitalised } from "./format.js";
import * as inspector from "./inspector.js";
import * as instances from "./instances.js";
import { currentPlace } from "./links.js";
import * as overview from "./overview.js";
import * as policy from "./policy.js";
import { failure, notice } from "./widgets.js";

/** Each view is created once, so it keeps what the admin typed while another view is shown. */
const views = new Map(Object.entries({ overview, flagged, instances, accounts, audit, policy, inspector }));
const signingIn = newestOnly();
const keyField = /** @type {HTMLInputElement} */ (byID("key"));

function focusHeading() {
  byID("view").querySelector("h1")?.focus();
}

/** Removes the key from the URL and returns it, so that it stays out of the browser's history. */
function takeLinkedKey() {
  const key = location.hash.match(/^#key=(.*)/)?.[1];
  if (key === undefined) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

function showView() {
  const place = currentPlace();
  const name = views.has(place.view) ? place.view : "overview";
  const view = views.get(name) ?? overview;
  for (const link of document.querySelectorAll("nav a")) {
    if (link.getAttribute("href") === `#${name}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  document.title = `${view.element.querySelector("h1")?.textContent} · Hallmark`;
  dismissDialog();
  clearAnnouncement();
  fill(byID("view"), view.element);
  view.show(place);
}

/** @param {Node} [reason] */
function showSignIn(reason) {
  dismissDialog();
  fill(byID("view"));
  fill(byID("sign-in-problem"), reason);
  byID("console").hidden = true;
  byID("sign-in").hidden = false;
  document.title = "Sign in · Hallmark";
  keyField.focus();
  keyField.select();
}

/** @param {string} key */
function enter(key) {
  const onRefused = () =>
    showSignIn(notice("warn", "Your key no longer works", "Sign in with another. Your edits are kept."));
  signingIn(signIn(key.trim(), onRefused), showConsole, (error) =>
    showSignIn(failure("Could not sign in", error, () => enter(key))),
  );
}

/** @param {{caller: Caller, overview: Overview}} session */
function showConsole({ caller, overview: figures }) {
  fill(byID("role"), capitalised(caller.role));
  byID("role").title = `Signed in with the key ${caller.key}`;
  keyField.value = "";
  fill(byID("sign-in-problem"));
  byID("emulated").hidden = !figures.emulated;
  byID("sign-in").hidden = true;
  byID("console").hidden = false;
  inspector.suggestApps(figures.apps);
  showView();
  focusHeading();
}

byID("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  enter(keyField.value);
});
byID("skip").addEventListener("click", focusHeading);
// A reload clears the key and all fetched data from memory.
byID("sign-out").addEventListener("click", () => location.reload());

addEventListener("hashchange", () => {
  const key = takeLinkedKey();
  if (key) enter(key);
  else if (!byID("console").hidden) {
    showView();
    focusHeading();
  }
});

const linkedKey = takeLinkedKey();
if (linkedKey) enter(linkedKey);
else showSignIn();
