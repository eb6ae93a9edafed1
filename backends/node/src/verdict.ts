/** The verdict on a request that passed. */
export interface ValidVerdict {
  readonly valid: true;
  readonly instanceId: string;
  readonly appId: string;
  readonly kind: string;
  readonly flags: readonly string[];
  /** The seconds since the instance enrolled. Only the service knows this and the risk metric. */
  readonly installAge?: number | undefined;
  readonly riskMetric?: number | undefined;
  readonly refusal?: undefined;
}

/** The verdict on a request whose refusal the guard only observed. */
export interface ObservedVerdict {
  readonly valid: false;
  readonly instanceId?: undefined;
  readonly appId?: undefined;
  readonly kind?: undefined;
  readonly flags: readonly string[];
  readonly installAge?: undefined;
  readonly riskMetric?: undefined;
  readonly refusal: Refusal;
}

/** What a handler learns about a request. */
export type Verdict = ValidVerdict | ObservedVerdict;

const statuses = new Map([
  ["malformed", 400],
  ["too_large", 413],
  ["rate_limited", 429],
  ["unavailable", 503],
]);
const renewCodes = ["token_missing", "token_invalid", "token_expired", "proof_expired", "unknown_instance"];

/** Why a request did not pass. Answer the app with `status`, `headers` and `body`. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly code: string;
  status: number;
  action: string;
  retryAfter: string | null;
  /** Finds the line in the service's log, if the service made this refusal. */
  requestId: string | null = null;

  constructor(code: string, detail = "") {
    super(detail);
    const mayRetry = code === "rate_limited" || code === "unavailable";
    this.code = code;
    this.status = statuses.get(code) ?? 403;
    this.action = mayRetry ? "retry" : "stop";
    if (renewCodes.includes(code)) this.action = "renew";
    this.retryAfter = mayRetry ? "1" : null;
  }

  get headers(): Record<string, string> {
    return {
      "Content-Type": "application/problem+json",
      "Cache-Control": "no-store",
      "Hallmark-Error": this.code,
      "Hallmark-Action": this.action,
      ...(this.requestId && { "Hallmark-Request-ID": this.requestId }),
      ...(this.retryAfter && { "Retry-After": this.retryAfter }),
    };
  }

  get body(): string {
    return JSON.stringify({ status: this.status, code: this.code, action: this.action, detail: this.message });
  }
}

/** The app learns nothing about our own faults. Their causes go to the log. */
export function unavailable(): Refusal {
  return new Refusal("unavailable", "The request cannot be checked just now. Try again shortly.");
}

/** The verdict is frozen, because the requests of one token share it. */
export function validVerdict(instanceId: string, appId: string, kind: string, flags: string[]): ValidVerdict {
  return Object.freeze({ valid: true, instanceId, appId, kind, flags: Object.freeze(flags) });
}
