// Strings only ever become text nodes or attribute values, so nothing that a phone sends can become markup.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Content */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/** @param {Element} parent @param {Content[]} content */
export function fill(parent, ...content) {
  parent.replaceChildren(...content.flat().flatMap((leaf) => leaf || []));
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Content[]} content */
function build(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...content);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes | string} attributes A string is the class.
 * @param {Content[]} content
 */
export function html(tag, attributes = {}, ...content) {
  const named = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  return build(document.createElement(tag), named, content);
}

/** @param {string} tag @param {Attributes} attributes @param {Content[]} content */
export function svg(tag, attributes, ...content) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Works like `fill`, but reuses existing elements, so the focus stays and open sections stay open.
 * Listeners are not copied. An element with an `adopt` method updates itself.
 * @param {Node} parent @param {Node[]} children
 */
export function patch(parent, children) {
  for (const [index, fresh] of children.entries()) {
    const old = /** @type {ChildNode & {adopt?: (fresh: Node) => void} | undefined} */ (parent.childNodes[index]);
    if (!old) parent.appendChild(fresh);
    else if (old.nodeName !== fresh.nodeName) old.replaceWith(fresh);
    else if (old.adopt) old.adopt(fresh);
    else if (old instanceof Element && fresh instanceof Element) {
      copyAttributes(fresh, old);
      patch(old, [...fresh.childNodes]);
    } else if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  }
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @param {Element} source @param {Element} target */
function copyAttributes(source, target) {
  for (const name of target.getAttributeNames()) {
    if (name !== "open" && !source.hasAttribute(name)) target.removeAttribute(name);
  }
  for (const { name, value } of source.attributes) {
    if (target.getAttribute(name) !== value) target.setAttribute(name, value);
  }
}
