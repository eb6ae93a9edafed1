import { announce } from "./announcement.js";
import { failure } from "./widgets.js";

/**
 * Makes a change and announces its outcome. Repeating a change is safe, and finishes one that was cut short.
 * @param {() => Promise<Node>} make Gives the news of its success. @param {string} failed The title of a failure.
 * @param {() => unknown} reload Called either way, since a change that failed may be partly made.
 * @returns {Promise<void>}
 */
export async function makeChange(make, failed, reload) {
  announce(await make().catch((error) => failure(failed, error, () => makeChange(make, failed, reload))));
  reload();
}
