import { html } from "./dom.js";
import { button, field, form } from "./widgets.js";

const reasonLimit = 512;

/**
 * Asks the admin to confirm a change. They can confirm only once the dialog's fields are valid.
 * @param {{title: string, verb: string, dangerous: boolean}} question @param {import("./dom.js").Content[]} content
 * @returns {Promise<boolean>}
 */
export function confirmed({ title, verb, dangerous }, ...content) {
  const dialog = html("dialog", { class: "card", "aria-label": title });
  const cancel = button("Cancel", () => dialog.close());
  const buttons = html("div", "row", cancel, html("button", dangerous ? "danger" : "primary", verb));
  dialog.append(form("stack", () => dialog.close("yes"), html("h2", "", title), ...content, buttons));
  document.body.append(dialog);
  dialog.showModal();
  // Cancel gets the focus, so that pressing Enter twice does not confirm by accident.
  cancel.focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/**
 * Asks the admin to confirm a change, and to say why.
 * @param {Parameters<typeof confirmed>[0]} question @param {import("./dom.js").Content[]} content
 * @returns {Promise<string | undefined>} Undefined if the admin cancels.
 */
export async function askForReason(question, ...content) {
  const input = html("input", { required: true, autocomplete: "off" });
  input.addEventListener("input", () => input.setCustomValidity(faultIn(input.value.trim())));
  const isAgreed = await confirmed(question, ...content, field("Reason, for the audit trail", input));
  return isAgreed ? input.value.trim() : undefined;
}

/**
 * The service would refuse these too, but only after the dialog has closed.
 * @param {string} reason
 */
function faultIn(reason) {
  if (!reason) return "Give a reason.";
  if (/[\0-\x1f\x7f]/.test(reason)) return "A reason cannot hold a tab or another control character.";
  return new Blob([reason]).size > reasonLimit ? `A reason takes at most ${reasonLimit} bytes.` : "";
}

export const dismissDialog = () => document.querySelector("dialog")?.close();
