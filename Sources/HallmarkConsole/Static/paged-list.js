import { fill, html } from "./dom.js";
import { Progress } from "./progress.js";
import { button, empty, failure } from "./widgets.js";

/**
 * A table that loads its first page at once, and each further page on request.
 * @template Item
 * @param {object} list
 * @param {(cursor: string | undefined, progress: Progress) => Promise<{items: Item[], next?: string}>} list.load
 * @param {(items: Item[], hasMore: boolean) => Node} list.draw
 * @param {Node} list.nothing Shown if there are no items.
 * @param {string} list.more The label of the button.
 * @param {string} list.failed The title of a failure.
 */
export function pagedList({ load, draw, nothing, more, failed }) {
  const content = html("div", "stack", empty("Loading…"));
  const footer = html("div");
  const progress = new Progress();

  /** @param {Item[]} earlier @param {string} [cursor] */
  async function show(earlier, cursor) {
    try {
      const { items, next } = await load(cursor, progress);
      const all = [...earlier, ...items];
      fill(content, all.length ? draw(all, Boolean(next)) : html("div", { role: "status" }, nothing));
      fill(footer, next && button(more, () => show(all, next)));
      if (cursor) focusRow(content, Math.min(earlier.length, all.length - 1));
    } catch (error) {
      if (!earlier.length) fill(content);
      fill(
        footer,
        failure(failed, error, () => show(earlier, cursor)),
      );
    }
    progress.clear();
  }

  show([]);
  return html("div", "stack", content, footer, progress.element);
}

/**
 * Moves the focus to a table's row, or to the link that starts it or the button that ends it.
 * @param {Element} scope @param {number} index
 */
export function focusRow(scope, index) {
  const row = /** @type {HTMLElement} */ (scope.querySelectorAll("tbody tr")[index]);
  row.tabIndex = -1;
  /** @type {HTMLElement} */ (row.querySelector("td:first-child a, td:last-child button") ?? row).focus();
}
