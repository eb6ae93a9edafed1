import { call, callForText } from "./api.js";
import { grouped } from "./format.js";

/** @typedef {{path: "instances" | "flagged", filters: import("./links.js").Filters}} Search */
/** @typedef {import("./progress.js").Progress} Progress */

/** The most instances that one request or reply holds. */
export const pageLimit = 1000;

/**
 * Finds `wanted` instances, or all that are left. The service ends a page when its time is up, even an empty one.
 * @param {Search} search @param {string | undefined} after @param {number} wanted @param {Progress} progress
 */
export async function findInstances({ path, filters }, after, wanted, progress) {
  /** @type {Instance[]} */
  const items = [];
  for (let pages = 1; ; pages++) {
    const limit = Math.min(wanted - items.length, pageLimit);
    /** @type {InstancePage} */
    const page = await call("GET", path, { query: { ...filters, after, limit } });
    items.push(...page.instances);
    after = page.next;
    if (!after || items.length >= wanted) return { items, next: after };
    progress.proceed(`Still searching: ${grouped(items.length)} found after step ${pages}.`);
  }
}

/**
 * Has the browser save every match as one file. The service writes the text, so it is the same as the command's.
 * @param {Search} search @param {"csv" | "jsonl"} format @param {Progress} progress
 */
export async function exportInstances({ path, filters }, format, progress) {
  const parts = [];
  /** @type {string | undefined} */
  let after;
  do {
    progress.proceed(`Exporting: page ${parts.length + 1}.`);
    const page = await callForText(path, { ...filters, after, format, limit: pageLimit });
    parts.push(page.text);
    after = page.next;
  } while (after);
  progress.requireShown();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts));
  link.download = `hallmark-${path}.${format}`;
  link.click();
  // Safari reads the file some time after the click.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
