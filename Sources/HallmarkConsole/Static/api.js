const patienceMilliseconds = 60_000;

/** Each role may do all that the earlier ones may. */
const roles = ["viewer", "investigator", "admin"];

// The key is kept only in this variable.
let adminKey = "";
let role = "";
let onKeyRefused = () => {};

export class Problem extends Error {
  /** @param {string} code @param {string} detail */
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

/** @param {unknown} error @param {string[]} codes */
export const hasCode = (error, ...codes) => error instanceof Problem && codes.includes(error.code);

/**
 * Whether to offer an action. The service enforces the same.
 * @param {"investigator" | "admin"} needed
 */
export const mayActAs = (needed) => roles.indexOf(role) >= roles.indexOf(needed);

/**
 * Keeps the key if the service accepts it.
 * @param {string} key @param {() => void} onRefused Called if the service stops accepting it.
 * @returns {Promise<{caller: Caller, overview: Overview}>}
 */
export async function signIn(key, onRefused) {
  if (/[^ -~]/.test(key)) throw new Problem("unauthorized", "This holds a character that no key has. Copy it again.");
  const caller = await send(key, "GET", "caller", {}).then(readJSON);
  const overview = await send(key, "GET", "overview", {}).then(readJSON);
  adminKey = key;
  role = caller.role;
  onKeyRefused = onRefused;
  return { caller, overview };
}

/** @typedef {{query?: Record<string, string | number | boolean | undefined>, body?: string, version?: number}} Options */

/** @param {string} method @param {string} path @param {Options} options */
export const call = (method, path, options = {}) => sendWithKey(method, path, options).then(readJSON);

/**
 * Gets one page of an export.
 * @param {string} path @param {Options["query"]} query
 */
export async function callForText(path, query) {
  const response = await sendWithKey("GET", path, { query });
  const isExport = /^(text\/csv|application\/jsonl)/.test(response.headers.get("Content-Type") ?? "");
  const text = isExport ? await response.text().catch(() => undefined) : undefined;
  if (text === undefined) throw foreignReply(response);
  return { text, next: response.headers.get("Hallmark-Next") ?? undefined };
}

/** @param {string} method @param {string} path @param {Options} options */
async function sendWithKey(method, path, options) {
  const key = adminKey;
  try {
    return await send(key, method, path, options);
  } catch (error) {
    if (hasCode(error, "unauthorized") && key && key === adminKey) {
      adminKey = "";
      onKeyRefused();
    }
    throw error;
  }
}

/** @param {string} key @param {string} method @param {string} path @param {Options} options */
async function send(key, method, path, { query = {}, body, version }) {
  const parameters = Object.entries(query)
    .flatMap(([name, value]) => (value || value === 0 ? `${name}=${encodeURIComponent(value)}` : []))
    .join("&");
  const headers = new Headers({ Authorization: `Bearer ${key}` });
  if (body !== undefined) headers.set("Content-Type", "application/json");
  if (version !== undefined) headers.set("If-Match", `"${version}"`);

  const patience = new AbortController();
  setTimeout(() => patience.abort(), patienceMilliseconds);
  // The URL is relative, so that a proxy may serve the console under a prefix.
  const response = await fetch(`v1/admin/${path}${parameters && "?"}${parameters}`, {
    method,
    headers,
    body,
    cache: "no-store",
    signal: patience.signal,
  }).catch(() => {
    throw new Problem(
      "unreachable",
      "The service does not answer. Check that it is running, and that you can reach it.",
    );
  });
  if (response.ok) return response;
  const { code, detail } = await readJSON(response);
  throw code && detail ? new Problem(code, detail) : foreignReply(response);
}

/** @param {Response} response @returns {Promise<any>} */
async function readJSON(response) {
  const reply = await response.json().catch(() => undefined);
  if (!reply) throw foreignReply(response);
  return reply;
}

/** @param {Response} response */
const foreignReply = ({ status }) =>
  new Problem("unreachable", `The reply (HTTP ${status}) is not the service’s. Check any proxy in front of it.`);

/** Returns a function that reports a promise's result or failure only if no newer promise has been passed to it. */
export function newestOnly() {
  let newest = 0;
  /** @template T @param {Promise<T>} work @param {(result: T) => void} succeed @param {(error: unknown) => void} fail */
  return (work, succeed, fail) => {
    const number = ++newest;
    return work.then(
      (result) => (number === newest ? succeed(result) : undefined),
      (error) => (number === newest ? fail(error) : undefined),
    );
  };
}
