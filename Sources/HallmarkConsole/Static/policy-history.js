import { call, mayActAs, newestOnly } from "./api.js";
import { fill, html } from "./dom.js";
import { moment } from "./format.js";
import { focusRow } from "./paged-list.js";
import { badge, button, card, empty, failure, remark, table } from "./widgets.js";

const pageSize = 10;
/** @type {PolicyVersion} */
const defaults = { version: 0, actor: "", note: "The defaults" };

/** @param {(version: number) => unknown} rollBack */
export function policyHistory(rollBack) {
  const content = html("div", "stack");
  const loading = newestOnly();

  /** @param {PolicyVersion} record @param {number} index */
  function row({ version, time, actor, note }, index) {
    const action = button("Roll back…", () => rollBack(version), "quiet");
    action.setAttribute("aria-label", `Roll back to version ${version}`);
    const words = [note || "No note", time && remark(`${moment(time)}, by ${actor}`)];
    return [String(version), words, index ? mayActAs("admin") && action : badge("good", "In force")];
  }

  /** @param {PolicyVersion[]} newer @returns {Promise<void>} */
  function load(newer = []) {
    return loading(
      call("GET", "policy/versions", { query: { limit: pageSize, before: newer[newer.length - 1]?.version } }),
      ({ versions }) => {
        const all = [...newer, ...versions];
        if (!all.length)
          return fill(content, empty("No policy has been applied", "Each version will be kept here, to roll back to."));
        const complete = versions.length < pageSize || all[all.length - 1].version === 1;
        const rows = (complete ? [...all, defaults] : all).map(row);
        const more =
          !complete &&
          html(
            "div",
            "",
            button("Show older", () => load(all)),
          );
        fill(content, table({ Version: "fixed", Change: "", Action: "number" }, rows), more);
        if (newer.length) focusRow(content, newer.length);
      },
      (error) =>
        fill(
          content,
          failure("Could not load the history", error, () => load(newer)),
        ),
    );
  }

  return { element: card("History", "", content), load };
}
