import { hasCode } from "./api.js";
import { html } from "./dom.js";
import { capitalised } from "./format.js";

/** @typedef {import("./dom.js").Content} Content */
/** @typedef {"info" | "good" | "warn" | "bad" | "plain"} Tone */

/** @param {Content[]} content */
export const remark = (...content) => html("p", "muted small", ...content);

/** @param {string} title @param {Content} subtitle @param {Content[]} tools */
export function pageHeading(title, subtitle, ...tools) {
  const words = html("div", "", html("h1", { tabindex: -1 }, title), html("p", "muted", subtitle));
  return html("div", "page-heading row apart", words, html("div", "row", ...tools));
}

/** @param {string} title @param {Content} aside @param {Content[]} content */
export function card(title, aside, ...content) {
  const heading = html("div", "row apart", html("h2", "", title), html("div", "row muted small", aside));
  return html("section", { class: "card stack", "aria-label": title }, heading, ...content);
}

/** @param {string} title @param {Content[]} content */
export const part = (title, ...content) => html("div", "stack tight", html("h3", "", title), ...content);

/** @param {Tone} tone @param {string} text */
export const badge = (tone, text) => html("span", `badge ${tone}`, text);

/** @param {string} title @param {Content[]} advice */
export const empty = (title, ...advice) => html("div", "empty", html("strong", "", title), remark(...advice));

/** @param {Tone} tone @param {string} title @param {Content[]} content */
export function notice(tone, title, ...content) {
  const lines = content.flat().map((line) => (line && typeof line === "string" ? html("p", "", line) : line));
  const attributes = { class: `notice stack tight ${tone}`, role: tone === "bad" ? "alert" : "status" };
  return html("div", attributes, html("strong", "", title), lines);
}

/** @param {string} title @param {unknown} error @param {() => unknown} [retry] */
export function failure(title, error, retry) {
  const mayPass = hasCode(error, "unreachable", "unavailable", "internal", "rate_limited");
  const detail = error instanceof Error ? error.message : String(error);
  return notice("bad", title, detail, retry && mayPass && html("div", "", button("Try again", retry)));
}

/**
 * The button ignores presses while its work runs. It is not disabled, because that would drop the keyboard's focus.
 * @param {string} label @param {() => unknown} work @param {string} [style]
 */
export function button(label, work, style) {
  const element = html("button", { type: "button", class: style }, label);
  element.addEventListener("click", async () => {
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    try {
      await work();
    } finally {
      element.removeAttribute("aria-busy");
    }
  });
  return element;
}

/** @param {string} style @param {() => unknown} submit @param {Content[]} content */
export function form(style, submit, ...content) {
  const element = html("form", style, ...content);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

/** Attributes for a field whose text a phone must not correct. */
export const verbatim = { spellcheck: "false", autocapitalize: "off", autocorrect: "off", autocomplete: "off" };

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => html("label", "field", label, control);

/**
 * @template {{name: string}} Choice
 * @param {string} label @param {Choice[]} choices The first is chosen. @param {(choice: Choice) => void} choose
 */
export function picker(label, choices, choose) {
  const buttons = choices.map((choice, index) => {
    const onchange = () => choose(choice);
    const input = html("input", { type: "radio", name: label.toLowerCase(), checked: index === 0, onchange });
    return html("label", "", input, capitalised(choice.name));
  });
  return html("div", { class: "segments", role: "radiogroup", "aria-label": label }, buttons);
}

/** @param {string} summary @param {Content[]} content */
export const folded = (summary, ...content) => html("details", "", html("summary", "", summary), ...content);

/** @param {string} text */
export const listing = (text) => html("pre", { tabindex: 0 }, text);

/**
 * @param {Record<string, string>} columns Maps each heading to its CSS class.
 * @param {Content[][]} rows @param {string} style
 */
export function table(columns, rows, style = "") {
  const styles = Object.values(columns);
  const headings = Object.keys(columns).map((title, index) =>
    html("th", { scope: "col", class: styles[index] }, title),
  );
  const lines = rows.map((cells) => html("tr", "", ...cells.map((cell, index) => html("td", styles[index], cell))));
  return html("table", style, html("thead", "", html("tr", "", headings)), html("tbody", "", lines));
}

/**
 * Shows the first `limit` items, and puts the rest in a collapsed section.
 * @template T
 * @param {T[]} items @param {number} limit @param {(items: T[]) => Node} draw
 */
export function firstFew(items, limit, draw) {
  if (items.length <= limit + 1) return [draw(items)];
  return [draw(items.slice(0, limit)), folded(`${items.length - limit} more`, draw(items.slice(limit)))];
}

/**
 * Leaves out the rows that have no value.
 * @param {[string, Content][]} rows
 */
export function facts(rows) {
  return html("dl", "facts", ...rows.map(([name, value]) => value && [html("dt", "", name), html("dd", "", value)]));
}
