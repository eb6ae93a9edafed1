import type { Rule } from "./enforcement.js";
import { type Environment, Refresher } from "./refresher.js";
import { Service } from "./service.js";
import type { Settings } from "./settings.js";
import type { Token } from "./tokens.js";
import { Refusal } from "./verdict.js";

const intervalMs = 2000;
const maxAgeMs = 5000;

export interface Guard {
  level: string;
  apps: readonly string[];
  kinds: readonly string[];
  enforcement: Rule;
}

interface Revocation {
  instance_id: string;
  issued_before: number;
  revoked: boolean;
  expires_at: number;
}

interface GuardList {
  guards: Record<string, Guard>;
  test_root: boolean;
}

interface RevocationPage {
  revocations: Revocation[];
  cursor: string;
  more: boolean;
}

/** Follows the service's guards and revocations. */
export class Follower {
  static revocationLimit = 100_000;

  readonly refresher: Refresher;
  /** Undefined until the service has listed them. */
  guards: Map<string, Guard> | undefined;
  isServiceDown = false;
  readonly #service: Service;
  readonly #revocations = new Map<string, Revocation>();
  #cursor = "";
  #isBehind = false;
  #completeAt = -Infinity;

  constructor(
    url: string,
    private readonly settings: Settings,
    private readonly environment: Environment,
  ) {
    this.#service = new Service(url, settings.key);
    this.refresher = new Refresher((signal) => this.#load(signal), intervalMs, maxAgeMs, environment);
  }

  /** Whether the known revocations are enough to check a token without the service. */
  hasRevocations(): boolean {
    if (this.#isBehind) return false;
    const limit = this.settings.maxStalenessMs;
    return limit === Infinity || Math.abs(this.environment.now() - this.#completeAt) < limit;
  }

  refusalOf(token: Token): Refusal | undefined {
    const entry = this.#revocations.get(token.verdict.instanceId);
    if (!entry || token.issuedAt >= entry.issued_before) return undefined;
    if (entry.revoked) return new Refusal("revoked", "An administrator has revoked this key. It cannot be used.");
    return new Refusal("unknown_instance", "The token is no longer accepted. Get a new one.");
  }

  async #load(signal: AbortSignal): Promise<void> {
    const list = await this.#service.get<GuardList>("/v1/guards", signal).catch((error: unknown) => {
      this.isServiceDown = true;
      throw error;
    });
    this.isServiceDown = false;
    if (list.test_root !== this.settings.testRoot) {
      this.guards = new Map();
      throw new Error("Set testRoot if the service runs under --test-root, and only then.");
    }
    const ours = (guard: Guard): Guard => ({
      ...guard,
      apps: guard.apps.filter((id) => this.settings.apps.includes(id)),
    });
    this.guards = new Map(Object.entries(list.guards).map(([name, guard]) => [name, ours(guard)]));
    await this.#loadRevocations(signal);
  }

  /** A long list takes several attempts, each of which goes on from the last page. */
  async #loadRevocations(signal: AbortSignal): Promise<void> {
    const began = this.environment.now();
    for (const [id, entry] of this.#revocations) {
      if (entry.expires_at * 1000 < began) this.#revocations.delete(id);
    }
    while (this.#revocations.size < Follower.revocationLimit) {
      const path = `/v1/revocations?after=${encodeURIComponent(this.#cursor)}`;
      const page = await this.#service.get<RevocationPage>(path, signal);
      signal.throwIfAborted();
      for (const entry of page.revocations) this.#revocations.set(entry.instance_id, entry);
      this.#cursor = page.cursor;
      this.#isBehind = page.more;
      if (!page.more) {
        this.#completeAt = began;
        return;
      }
    }
    this.#isBehind = true;
  }
}
