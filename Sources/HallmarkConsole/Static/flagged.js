import { fill, html } from "./dom.js";
import { instanceList } from "./instance-list.js";
import { button, empty, pageHeading } from "./widgets.js";

const results = html("div");
const subtitle = "The instances that policy flags or denies now. Those that overuse a guard come first.";

export const element = html("div", "stack", pageHeading("Flagged", subtitle, button("Refresh", show)), results);

export function show() {
  const nothing = empty("Nothing is flagged", "An instance appears here within a few seconds of a finding.");
  fill(results, instanceList("Worst first", { path: "flagged", filters: {} }, nothing));
}
