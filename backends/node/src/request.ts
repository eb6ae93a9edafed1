import { Refusal } from "./verdict.js";

/** A request to your API, in any framework. */
export interface GuardedRequest {
  method: string;
  host: string;
  /** The path and the query as they arrived, not decoded. */
  target: string;
  /** Returns a header's value, given its name in lower case. */
  header(name: string): string | null | undefined;
  /**
   * Returns the bytes that the handler will get. It is called only for a signed request, and may stop once it has
   * more than `limit` bytes.
   */
  readBody(limit: number): Promise<Uint8Array>;
  /** The client's IP address. */
  address?: string | null | undefined;
  /** Your opaque ID for the signed-in user. */
  account?: AccountId;
  /** The framework's own request. A second check of it gets the first one's verdict, and so is no replay. */
  original?: object;
}

export type AccountId = string | number | bigint | null | undefined;

export function accountOf({ account }: GuardedRequest): string | undefined {
  if (account == null) return undefined;
  if (!["string", "number", "bigint"].includes(typeof account)) {
    throw new TypeError(`An account must be a string or a number, not of the type ${typeof account}.`);
  }
  return String(account) || undefined;
}

export function wholeUrl(request: GuardedRequest): string {
  // A client chooses the host, and could otherwise move part of the signed path into it.
  if (!/^[\w.:[\]-]+$/.test(request.host)) {
    throw new Refusal("request_mismatch", "The request's Host header is not a host name.");
  }
  if (!request.target.startsWith("/")) {
    throw new Refusal("request_mismatch", "The request's path does not start with a slash.");
  }
  return `https://${request.host}${request.target}`;
}

export function bodyCutShort(): Refusal {
  return new Refusal("malformed", "The request's body was cut short.");
}

/** Stops once it has more than `limit` bytes. */
export async function readUpTo(stream: ReadableStream<Uint8Array> | null, limit: number): Promise<Uint8Array> {
  const reader = stream?.getReader();
  const chunks: Uint8Array[] = [];
  for (let size = 0; reader && size <= limit; ) {
    const { value } = await reader.read();
    if (!value) break;
    chunks.push(value);
    size += value.length;
  }
  // Cancelling a clone does not finish until its original is read, so this does not wait.
  reader?.cancel().catch(() => {});
  return joined(chunks);
}

export function joined(chunks: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return whole;
}
