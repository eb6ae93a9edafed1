// A change can outlast the view that started it, so its outcome appears under the heading of whichever view is shown.
import { byID, fill, html } from "./dom.js";

const element = html("div", { tabindex: -1 });

/** @param {Node} news */
export function announce(news) {
  fill(element, news);
  byID("view").querySelector(".page-heading")?.after(element);
  element.focus();
}

export const clearAnnouncement = () => element.remove();
