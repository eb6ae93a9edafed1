const locale = "en-GB";

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @param {number} number */
export const grouped = (number) => number.toLocaleString(locale, { maximumFractionDigits: 2 });

/** @param {number} number */
export const compact = (number) => number.toLocaleString(locale, { notation: "compact", maximumFractionDigits: 1 });

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

/**
 * Formats a percentage. It shows 0% and 100% only when they are exact.
 * @param {number} part @param {number} whole
 */
export function share(part, whole) {
  if (!part || !whole) return "0%";
  if (part === whole) return "100%";
  const percent = (100 * part) / whole;
  if (percent < 0.1) return "<0.1%";
  return percent > 99.9 && percent < 100 ? ">99.9%" : `${percent.toFixed(1)}%`;
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string | undefined} platform */
export const platformName = (platform) => (platform === "unknown" ? "Not known" : platform && capitalised(platform));

/** @param {Date} date */
export const clock = (date) => date.toLocaleTimeString(locale, { timeStyle: "short" });

/** @param {Date} date */
export const day = (date) => date.toLocaleDateString(locale, { day: "numeric", month: "short" });

/** @param {string | undefined} time */
export const moment = (time) =>
  time && new Date(time).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });

/**
 * Like `moment`, with seconds.
 * @param {string} time
 */
export const instant = (time) => new Date(time).toLocaleString(locale, { dateStyle: "medium", timeStyle: "medium" });
