import { parseAddress } from "./enforcement.js";
import { accountOf, type GuardedRequest, wholeUrl } from "./request.js";
import { type Reply, Service, UnexpectedReply } from "./service.js";
import type { Settings } from "./settings.js";
import { Refusal, type ValidVerdict, validVerdict } from "./verdict.js";

const forwardedHeaders = ["traceparent", "hallmark-unavailable"];
// This is well under the service's limit on a body, so no client can provoke a reply that looks like our own fault.
const questionLimit = 64 * 1024;

export interface Answer {
  result: ValidVerdict | Refusal;
  isEnforced: boolean;
}

interface VerifyReply {
  instance_id: string;
  app_id: string;
  kind: string;
  flags: string[];
  install_age?: number;
  risk_metric?: number;
  code: string;
  action: string;
}

/** Asks `/v1/verify` about a request. */
export class Verifier {
  readonly #service: Service;
  readonly #timeoutMs: number;

  constructor(url: string, settings: Settings) {
    this.#service = new Service(url, settings.key);
    this.#timeoutMs = settings.timeoutMs;
  }

  /** `body` is undefined if nothing was signed. */
  async ask(guard: string, request: GuardedRequest, body: Uint8Array | undefined): Promise<Answer> {
    const question = JSON.stringify({
      method: request.method,
      url: wholeUrl(request),
      body_sha256: body && (await sha256(body)),
      token: request.header("hallmark-token"),
      proof: request.header("hallmark-proof"),
      assertion: request.header("hallmark-assertion"),
      account: accountOf(request),
      address: parseAddress(request.address),
    });
    if (new TextEncoder().encode(question).length > questionLimit) {
      throw new Refusal("too_large", `The request's URL and evidence are over ${questionLimit} bytes long.`);
    }
    const headers: Record<string, string> = {};
    for (const name of forwardedHeaders) {
      const value = request.header(name) ?? "";
      if (/^[!-~]{1,256}$/.test(value)) headers[name] = value;
    }
    const path = `/v1/verify/${guard}`;
    const signal = AbortSignal.timeout(Math.ceil(this.#timeoutMs));
    return read(await this.#service.post<VerifyReply>(path, question, headers, signal), path);
  }
}

function read(reply: Reply<VerifyReply>, path: string): Answer {
  // A reply with no mode is about this backend, such as a 401 for its key. The app must not see it.
  const mode = reply.headers.get("Hallmark-Mode");
  if (mode === null) throw new UnexpectedReply(reply, path);
  const { body, status } = reply;
  if (status === 200) {
    const verdict = validVerdict(body.instance_id, body.app_id, body.kind, body.flags);
    return { result: { ...verdict, installAge: body.install_age, riskMetric: body.risk_metric }, isEnforced: false };
  }
  const refusal = new Refusal(body.code, body.detail);
  refusal.status = status >= 500 ? 503 : status;
  refusal.action = body.action;
  refusal.retryAfter = reply.headers.get("Retry-After");
  refusal.requestId = reply.headers.get("Hallmark-Request-ID");
  return { result: refusal, isEnforced: mode !== "observe" };
}

async function sha256(bytes: Uint8Array): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", bytes as BufferSource);
  return btoa(String.fromCharCode(...new Uint8Array(hash)));
}
