import { type Environment, pollIntervalMs, pollMaxAgeMs, Refresher } from "./refresher.js";
import { Service } from "./service.js";
import type { Settings } from "./settings.js";
import type { Token } from "./tokens.js";
import { Refusal } from "./verdict.js";

interface Entry {
  instance_id: string;
  issued_before: number;
  revoked: boolean;
  expires_at: number;
}

interface Page {
  revocations: Entry[];
  cursor: string;
  more: boolean;
}

/** Follows the service's revocations. */
export class Revocations {
  static limit = 100_000;

  readonly refresher: Refresher;
  readonly #service: Service;
  readonly #entries = new Map<string, Entry>();
  #cursor = "";
  #completeAt: number | undefined;

  constructor(
    url: string,
    private readonly settings: Settings,
    private readonly environment: Environment,
  ) {
    this.#service = new Service(url, settings.key);
    this.refresher = new Refresher((signal) => this.#load(signal), pollIntervalMs, pollMaxAgeMs, environment);
  }

  /** Whether they are complete and recent enough to check a token without the service. */
  areKnown(): boolean {
    if (this.#completeAt === undefined) return false;
    return Math.abs(this.environment.now() - this.#completeAt) < this.settings.maxStalenessMs;
  }

  refusalOf(token: Token): Refusal | undefined {
    const entry = this.#entries.get(token.verdict.instanceId);
    if (!entry || token.issuedAt >= entry.issued_before) return undefined;
    if (entry.revoked) return new Refusal("revoked", "An admin has revoked this instance. It cannot be used.");
    return new Refusal("unknown_instance", "The token is no longer accepted. Get a new one.");
  }

  /** A long list takes several attempts, each of which goes on from the last page. */
  async #load(signal: AbortSignal): Promise<void> {
    const began = this.environment.now();
    for (const [id, entry] of this.#entries) {
      if (entry.expires_at * 1000 < began) this.#entries.delete(id);
    }
    while (this.#entries.size < Revocations.limit) {
      const page = await this.#service.get<Page>(`/v1/revocations?after=${encodeURIComponent(this.#cursor)}`, signal);
      signal.throwIfAborted();
      for (const entry of page.revocations) this.#entries.set(entry.instance_id, entry);
      this.#cursor = page.cursor;
      this.#completeAt = page.more ? undefined : began;
      if (!page.more) return;
    }
    this.#completeAt = undefined;
  }
}
