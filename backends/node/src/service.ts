// Calls the service. The runtime's fetch keeps the connections, and never sends a POST twice.

import { readUpTo } from "./request.js";

const replyLimit = 1024 * 1024;

export interface Reply<Body> {
  status: number;
  headers: Headers;
  body: Body & { detail?: string };
}

/** One of the service's listeners. */
export class Service {
  readonly #url: string;
  readonly #headers: Record<string, string>;

  constructor(url: string, key?: string) {
    this.#url = url;
    this.#headers = key ? { Authorization: `Bearer ${key}` } : {};
  }

  async get<Body>(path: string, signal: AbortSignal): Promise<Body> {
    const reply = await this.#call<Body>(path, {}, { signal });
    if (reply.status !== 200) throw new UnexpectedReply(reply, path);
    return reply.body;
  }

  post<Body>(path: string, body: string, headers: Record<string, string>, signal: AbortSignal): Promise<Reply<Body>> {
    return this.#call(path, { "Content-Type": "application/json", ...headers }, { method: "POST", body, signal });
  }

  async #call<Body>(path: string, extra: Record<string, string>, init: RequestInit): Promise<Reply<Body>> {
    try {
      const headers = { ...extra, ...this.#headers };
      // Some frameworks put a cache in front of fetch.
      const response = await fetch(this.#url + path, { ...init, headers, redirect: "manual", cache: "no-store" });
      const body = JSON.parse(new TextDecoder().decode(await readUpTo(response.body, replyLimit)));
      return { status: response.status, headers: response.headers, body: body ?? {} };
    } catch (error) {
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      throw new Error(`${this.#url} gave no usable reply: ${cause}.`);
    }
  }
}

export class UnexpectedReply extends Error {
  readonly status: number;

  constructor(reply: Reply<unknown>, path: string) {
    super(`${path.split("?")[0]} answered ${reply.status}. ${reply.body.detail ?? "Check the URL."}`);
    this.status = reply.status;
  }
}
