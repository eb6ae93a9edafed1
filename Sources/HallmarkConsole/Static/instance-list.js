import { announce } from "./announcement.js";
import { html } from "./dom.js";
import { counted } from "./format.js";
import { exportInstances, findInstances } from "./instance-search.js";
import { instanceTable } from "./instance-table.js";
import { pagedList } from "./paged-list.js";
import { Abandoned, Progress } from "./progress.js";
import { button, card, failure } from "./widgets.js";

/** @typedef {import("./instance-search.js").Search} Search */
/** @typedef {{label: string, failed: string, run: (progress: Progress) => Promise<void>}} Tool */

const pageSize = 25;

/** The fragment of the list that was shown last. */
export let latestList = "#instances";

/** @param {Search} search @returns {Tool[]} */
const exportTools = (search) => [
  { label: "Export CSV", failed: "Could not export", run: (progress) => exportInstances(search, "csv", progress) },
  {
    label: "Export JSON lines",
    failed: "Could not export",
    run: (progress) => exportInstances(search, "jsonl", progress),
  },
];

/**
 * A card with a search's matches, and the tools that act on all of them.
 * @param {string} title @param {Search} search @param {Node} nothing @param {(shown: Instance[]) => Tool[]} moreTools
 */
export function instanceList(title, search, nothing, moreTools = () => []) {
  latestList = location.hash;
  const count = html("span", { role: "status" });
  const progress = new Progress();
  let isBusy = false;

  /** @param {Tool} tool */
  async function use({ run, failed }) {
    if (isBusy) return;
    isBusy = true;
    try {
      await run(progress);
    } catch (error) {
      if (!(error instanceof Abandoned)) announce(failure(failed, error));
    }
    isBusy = false;
    progress.clear();
  }

  /** @param {Instance[]} instances @param {boolean} hasMore */
  function draw(instances, hasMore) {
    count.textContent = `${counted(instances.length, "instance")}${hasMore ? " shown" : ""}`;
    const tools = [...exportTools(search), ...moreTools(instances)];
    const buttons = tools.map((tool) => button(tool.label, () => use(tool)));
    return html("div", "stack", html("div", "row", buttons), progress.element, instanceTable(instances));
  }

  const list = pagedList({
    load: (after, searching) => findInstances(search, after, pageSize, searching),
    draw,
    nothing,
    more: "Show more",
    failed: "Could not search",
  });
  return card(title, count, list);
}
