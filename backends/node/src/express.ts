// The types are structural, so that the package needs neither Express's nor Node's.

import type { Hallmark } from "./hallmark.js";
import { type AccountId, bodyCutShort, joined } from "./request.js";
import { requireGuard } from "./settings.js";
import { Refusal, type Verdict } from "./verdict.js";

/** The parts of Express's request that a guard uses. */
export interface ExpressRequest {
  method: string;
  hostname: string;
  originalUrl: string;
  ip?: string | undefined;
  headers: Record<string, string | string[] | undefined>;
  complete: boolean;
  destroyed: boolean;
  readableLength: number;
  readableDidRead: boolean;
  readableEncoding: string | null;
  read(): Uint8Array | null;
  unshift(chunk: Uint8Array): void;
  resume(): unknown;
  on(event: string, listener: () => void): unknown;
  off(event: string, listener: () => void): unknown;
}

/** The parts of Express's response that a guard uses. */
export interface ExpressResponse {
  writeHead(status: number, headers: Record<string, string>): unknown;
  end(body: string): unknown;
  on(event: string, listener: () => void): unknown;
}

const verdicts = new WeakMap<object, Verdict>();

/** Returns middleware that guards a route. `account` names the signed-in account. */
export function guard<Incoming extends ExpressRequest>(
  hallmark: Hallmark,
  name = "token",
  options: { account?: (request: Incoming) => AccountId | Promise<AccountId> } = {},
): (request: Incoming, response: ExpressResponse, next: (error?: unknown) => void) => Promise<void> {
  requireGuard(hallmark.settings, name);
  return async (request, response, next) => {
    try {
      const verdict = await hallmark.check(name, {
        method: request.method,
        host: request.hostname ?? "",
        target: request.originalUrl,
        header: (header) => request.headers[header]?.toString(),
        readBody: (limit) => readBody(request, response, limit),
        address: request.ip,
        account: await options.account?.(request),
        original: request,
      });
      verdicts.set(request, verdict);
    } catch (error) {
      if (!(error instanceof Refusal)) return next(error);
      response.writeHead(error.status, error.headers);
      response.end(error.body);
      return;
    }
    next();
  };
}

/** The verdict on a request that has passed its guard. */
export function verdictOf(request: object): Verdict {
  const verdict = verdicts.get(request);
  if (!verdict) throw new Error("This request has not passed a guard. Put the guard before the handler.");
  return verdict;
}

/** For a body parser that runs before the guard: `express.json({ verify: keepRawBody })`. */
export function keepRawBody(request: object, _response: unknown, body: Uint8Array): void {
  Object.assign(request, { rawBody: body });
}

async function readBody(request: ExpressRequest, response: ExpressResponse, limit: number): Promise<Uint8Array> {
  if (request.readableDidRead && (request.headers["content-encoding"] ?? "identity") !== "identity") {
    throw new Error("A parser decompressed the body before the guard ran. Put the guard before that parser.");
  }
  // NestJS and Cloud Functions set this property too.
  if ("rawBody" in request && request.rawBody instanceof Uint8Array) return request.rawBody;
  if (request.readableDidRead || request.readableEncoding) {
    throw new Error("A parser read the body before the guard ran. Give that parser `verify: keepRawBody`.");
  }
  // Listening to an empty stream would end it, and a later parser would then fail.
  if (request.complete && request.readableLength === 0) return new Uint8Array();
  if (request.destroyed) throw bodyCutShort();
  // Node does not discard the rest of a body that has been partly read, and the connection would stall.
  response.on("finish", () => request.resume());
  return peek(request, limit);
}

/** Reads the body and puts it back, so that a later parser or the handler can read it too. */
function peek(request: ExpressRequest, limit: number): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const chunks: Uint8Array[] = [];
    let size = 0;
    const stop = (): void => {
      request.off("readable", onReadable);
      request.off("close", onClose);
    };
    const onClose = (): void => {
      stop();
      reject(bodyCutShort());
    };
    const onReadable = (): void => {
      // Newer versions of Node give one chunk for each read.
      while (request.readableLength > 0) {
        const chunk = request.read();
        if (!chunk) break;
        chunks.push(chunk);
        size += chunk.length;
      }
      if (!request.complete && size <= limit) return;
      stop();
      const body = joined(chunks);
      // This must happen in the same tick as the last read, or the stream ends.
      request.unshift(body);
      resolve(body);
    };
    request.on("readable", onReadable);
    request.on("close", onClose);
  });
}
