import { html } from "./dom.js";
import { capitalised, moment } from "./format.js";
import { field, verbatim } from "./widgets.js";

/** @typedef {import("./links.js").Filters} Filters */
/**
 * @typedef {{label: string, element: HTMLElement, read: () => string, write: (value: string) => void,
 *   inWords?: (value: string) => string | undefined}} Control
 */

/**
 * Typed text is trimmed. Text from a link is not, since an account's name may start with a space.
 * @param {string} label @param {HTMLInputElement} input @param {HTMLElement} element @returns {Control}
 */
export function textControl(label, input, element) {
  let written = "";
  return {
    label,
    element,
    read: () => (input.value === written ? written : input.value.trim()),
    write: (value) => (input.value = written = value),
  };
}

/** @param {string} label @param {string} [placeholder] @param {string[]} [suggestions] */
export function textFilter(label, placeholder, suggestions) {
  const list = suggestions && `suggested-${label.toLowerCase()}`;
  const input = html("input", { placeholder, list, ...verbatim });
  const options = suggestions?.map((value) => html("option", { value }));
  const element = html("div", "", field(label, input), options && html("datalist", { id: list }, options));
  return textControl(label, input, element);
}

/** @param {string} label @param {string[]} choices @returns {Control} */
export function choiceFilter(label, choices) {
  const options = ["", ...choices].map((value) => html("option", { value }, capitalised(value || "any")));
  const select = html("select", "", options);
  return { label, element: field(label, select), read: () => select.value, write: (value) => (select.value = value) };
}

/**
 * The field is in the user's time zone. The URL and the API take UTC, so that a link means the same everywhere.
 * @param {string} label @returns {Control}
 */
export function timeFilter(label) {
  const input = html("input", { type: "datetime-local", step: "any", max: "9999-12-30T00:00" });
  return {
    label,
    element: field(label, input),
    read: () => input.value && new Date(input.value).toISOString().replace(/\.\d+/, ""),
    inWords: moment,
    write(value) {
      const time = new Date(value);
      input.valueAsNumber = time.getTime() - 60_000 * time.getTimezoneOffset();
    },
  };
}

/** @param {Record<string, Control>} controls By the name of each one's parameter. */
export function filterForm(controls) {
  const all = Object.entries(controls);
  /** @param {(name: string, control: Control) => string | undefined} valueOf @returns {Filters} */
  const collect = (valueOf) =>
    Object.fromEntries(all.map(([name, control]) => [name, valueOf(name, control)]).filter(([, value]) => value));
  return {
    read: () => collect((_, control) => control.read()),
    /**
     * Fills the fields, and returns the filters that have one.
     * @param {Filters} filters
     */
    write(filters) {
      for (const [name, control] of all) control.write(filters[name] ?? "");
      return collect((name) => filters[name]);
    },
    /** @param {Filters} filters @returns {[string, Node][]} */
    describe: (filters) =>
      Object.entries(filters).map(([name, value = ""]) => {
        const { label, inWords = String } = controls[name];
        return [label, html("bdi", "", inWords(value))];
      }),
  };
}
