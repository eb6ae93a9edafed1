import { Checker, type Checks } from "./checker.js";
import { type AccountId, bodyCutShort, type GuardedRequest, readUpTo } from "./request.js";
import { type Options, readSettings, requireGuard, type Settings } from "./settings.js";
import { Refusal, type Verdict } from "./verdict.js";

type Text = string | null | undefined;

export interface FetchGuardOptions<Incoming, Rest extends unknown[]> {
  /** Names the signed-in account. */
  account?: (request: Incoming, ...rest: Rest) => AccountId | Promise<AccountId>;
  /** Gives the client's IP address, which a `Request` does not hold. `enforce_percent` and the service's log use it. */
  address?: (request: Incoming, ...rest: Rest) => Text;
}

/** Checks requests for one service. Make one, and share it. It makes no call until it is first used. */
export class Hallmark {
  /** @internal */
  checker: Checks;
  readonly #settings: Settings;

  constructor(options: Options) {
    this.#settings = readSettings(options);
    this.checker = new Checker(this.#settings);
  }

  /** @internal */
  get settings(): Settings {
    return this.#settings;
  }

  /** Wraps a handler of Fetch requests. Arguments after the request, such as a route's context, are passed on. */
  guard<Incoming extends Request, Rest extends unknown[]>(
    name: string,
    handler: (request: Incoming, verdict: Verdict, ...rest: Rest) => Response | Promise<Response>,
    options: FetchGuardOptions<Incoming, Rest> = {},
  ): (request: Incoming, ...rest: Rest) => Promise<Response> {
    requireGuard(this.#settings, name);
    return async (request, ...rest) => {
      const account = await options.account?.(request, ...rest);
      const address = options.address?.(request, ...rest);
      let verdict: Verdict;
      try {
        verdict = await this.check(name, describe(request, address, account));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return new Response(error.body, { status: error.status, headers: error.headers });
      }
      return handler(request, verdict, ...rest);
    };
  }

  /** Checks a request in any framework, and rejects with a `Refusal` that the guard enforces. */
  check(guard: string, request: GuardedRequest): Promise<Verdict> {
    return this.checker.check(guard, request);
  }

  /** Loads the keys, guards and revocations now, and rejects with the cause if it cannot. */
  refresh(): Promise<void> {
    return this.checker.refresh();
  }

  /** Ends the background polling. A later check starts it again. */
  close(): void {
    this.checker.close();
  }
}

function describe(request: Request, address: Text, account: AccountId): GuardedRequest {
  const [, host = "", target = ""] = /^\w+:\/\/([^/]*)(.*)$/.exec(request.url) ?? [];
  return {
    method: request.method,
    // Some servers put their own address in the URL.
    host: request.headers.get("host") ?? host,
    target,
    header: (name) => request.headers.get(name),
    readBody: (limit) => readBody(request, limit),
    address,
    account,
    original: request,
  };
}

async function readBody(request: Request, limit: number): Promise<Uint8Array> {
  if (request.bodyUsed) {
    throw new Error("The request's body was read before the guard ran. Put the guard before whatever reads it.");
  }
  return readUpTo(request.clone().body, limit).catch(() => {
    throw bodyCutShort();
  });
}
