import { type Environment, Refresher, refreshTimeoutMs } from "./refresher.js";
import { Service } from "./service.js";
import type { Settings } from "./settings.js";
import { type Json, KeySet, type Token, UnknownKey } from "./tokens.js";
import { Refusal, unavailable } from "./verdict.js";

const intervalMs = 60_000;
const maxAgeMs = 300_000;
const unknownKeyIntervalMs = 30_000;

/** Keeps the service's public keys current. */
export class Keys {
  readonly refresher: Refresher;
  readonly #service: Service;
  #set: KeySet | undefined;
  #document = "";
  #unknownKeyAt = -Infinity;

  constructor(
    private readonly settings: Settings,
    private readonly environment: Environment,
  ) {
    this.#service = new Service(settings.url);
    this.refresher = new Refresher((signal) => this.#load(signal), intervalMs, maxAgeMs, environment);
  }

  async authenticate(text: string | null | undefined): Promise<Token | Refusal> {
    if (!text) return new Refusal("token_missing", "The request has no Hallmark-Token header.");
    if (!this.#set) return unavailable();
    const first = await this.#set.authenticate(text);
    if (!(first instanceof UnknownKey)) return first;
    await this.#fetchForUnknownKey();
    const second = await this.#set.authenticate(text);
    // The key may be a new one that the failed fetch would have brought.
    return second instanceof UnknownKey && this.refresher.failure ? unavailable() : second;
  }

  /** This drops a leaked key at once, whatever unknown kids have arrived. */
  expect(keyIds: string[]): void {
    if (this.#set && !this.#set.hasExactly(keyIds)) void this.refresher.now();
  }

  /** Anyone can send an unknown kid, so all that arrive within an interval share one fetch. */
  async #fetchForUnknownKey(): Promise<void> {
    const now = this.environment.now();
    const age = Math.abs(now - this.#unknownKeyAt);
    if (age < refreshTimeoutMs) return this.refresher.settled();
    if (age < unknownKeyIntervalMs) return;
    this.#unknownKeyAt = now;
    return this.refresher.now();
  }

  async #load(signal: AbortSignal): Promise<void> {
    const document = await this.#service.get<Json>("/.well-known/jwks.json", signal);
    // An unchanged key set keeps its cache of tokens.
    if (JSON.stringify(document) === this.#document) return;
    const set = await KeySet.load(document, this.settings.testRoot);
    signal.throwIfAborted();
    this.#set = set;
    this.#document = JSON.stringify(document);
  }
}
