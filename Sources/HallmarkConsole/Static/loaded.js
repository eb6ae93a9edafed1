import { newestOnly } from "./api.js";
import { fill, html } from "./dom.js";
import { empty, failure } from "./widgets.js";

/**
 * An element that loads what it shows. `draw` gets a function that loads it again, unless the user has left it.
 * @template Reply
 * @param {() => Promise<Reply>} load
 * @param {(reply: Reply, reload: () => unknown) => import("./dom.js").Content} draw
 * @param {string} failed The title of a failure.
 */
export function loaded(load, draw, failed) {
  const element = html("div", "stack", empty("Loading…"));
  const loading = newestOnly();
  const reload = () => element.isConnected && show();

  /** @returns {Promise<void>} */
  function show() {
    return loading(
      load(),
      (reply) => (element.isConnected ? fill(element, draw(reply, reload)) : undefined),
      (error) => fill(element, failure(failed, error, reload)),
    );
  }

  show();
  return element;
}
