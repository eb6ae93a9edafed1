import { fill, html } from "./dom.js";

/** Thrown to end work whose result nobody would see. */
export class Abandoned extends Error {}

/** A line that says how far a job of many requests has come. */
export class Progress {
  element = html("p", { class: "muted small", role: "status" });

  /** @param {string} text */
  show(text) {
    // A screen reader would repeat the same text.
    if (text !== this.element.textContent) fill(this.element, text);
  }

  /**
   * Call this before each further request. It ends the job if the user has gone to another view or search.
   * @param {string} text
   */
  proceed(text) {
    this.requireShown();
    this.show(text);
  }

  requireShown() {
    if (!this.element.isConnected) throw new Abandoned();
  }

  clear() {
    fill(this.element);
  }
}
