// The URL's fragment holds the view, its subject and its filters, as in #instances/ID or #instances?status=flagged.
import { html } from "./dom.js";

/** @typedef {Record<string, string | undefined>} Filters */
/** @typedef {{view: string, subject: string, filters: Filters}} Place */

/** @returns {Place} */
export function currentPlace() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const [view, subject = ""] = path.split("/");
  return { view, subject, filters: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** @param {string} view @param {Filters} filters */
export function fragment(view, filters) {
  const query = new URLSearchParams(Object.entries(filters).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `#${view}${query.toString() && "?"}${query}`;
}

/**
 * Adds a view's new filters to the history. Unlike a link, this leaves the focus where it is.
 * @param {string} view @param {Filters} filters
 */
export function remember(view, filters) {
  if (location.hash !== fragment(view, filters)) history.pushState(null, "", fragment(view, filters));
}

/** @param {string} name An instance's ID or key hash. */
export const instanceLink = (name) => html("a", { class: "mono", href: `#instances/${name}` }, name.slice(0, 16));

/** @param {Filters} filters @param {string} text */
export const searchLink = (filters, text) =>
  html("a", { class: "mono wrapping", href: fragment("instances", filters) }, text);

/** @param {string} account */
export const accountLink = (account) =>
  html("a", { class: "wrapping", href: fragment("accounts", { account }) }, html("bdi", "", account));
