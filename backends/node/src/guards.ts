import type { Rule } from "./enforcement.js";
import { type Environment, pollIntervalMs, pollMaxAgeMs, Refresher } from "./refresher.js";
import { Service, UnexpectedReply } from "./service.js";
import type { Settings } from "./settings.js";

export interface Guard {
  level: string;
  apps: readonly string[];
  kinds: readonly string[];
  enforcement: Rule;
}

interface GuardList {
  guards: Record<string, Guard>;
  key_ids: string[];
  test_root: boolean;
}

/** Follows the service's guards. */
export class Guards {
  readonly refresher: Refresher;
  /** Undefined until the service has answered. */
  listed: Map<string, Guard> | undefined;
  readonly #service: Service;

  constructor(
    url: string,
    private readonly settings: Settings,
    environment: Environment,
    private readonly onKeyIds: (keyIds: string[]) => void,
  ) {
    this.#service = new Service(url, settings.key);
    this.refresher = new Refresher((signal) => this.#load(signal), pollIntervalMs, pollMaxAgeMs, environment);
  }

  async #load(signal: AbortSignal): Promise<void> {
    const list = await this.#service.get<GuardList>("/v1/guards", signal).catch((error: unknown) => {
      // A wrong key or URL lasts, so the default of the guard named token may not replace its settings.
      if (error instanceof UnexpectedReply && error.status < 500) this.listed ??= new Map();
      throw error;
    });
    if (list.test_root !== this.settings.testRoot) {
      this.listed = new Map();
      throw new Error("Set testRoot if the service runs under --test-root, and only then.");
    }
    const ours = (guard: Guard): Guard => ({
      ...guard,
      apps: guard.apps.filter((id) => this.settings.apps.includes(id)),
    });
    this.listed = new Map(Object.entries(list.guards).map(([name, guard]) => [name, ours(guard)]));
    this.onKeyIds(list.key_ids);
  }
}
