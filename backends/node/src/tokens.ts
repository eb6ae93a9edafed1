// Checks the signature and the form of tokens. vectors/tokens.json holds the expected results.

import { Refusal, type ValidVerdict, validVerdict } from "./verdict.js";

const tokenLimit = 16 * 1024;
export const cachedTokens = 10_000;

const compactJws = /^([\w+/-]+=?=?)\.([\w+/-]+=?=?)\.([\w+/-]+=?=?)$/;
const utf8 = new TextDecoder("utf-8", { fatal: true });
const encoder = new TextEncoder();

export type Json = Record<string, unknown>;

/** A token that the service signed. It may have expired. Its times are in Unix seconds. */
export interface Token {
  verdict: ValidVerdict;
  issuedAt: number;
  expiresAt: number;
}

export class UnknownKey extends Refusal {
  constructor() {
    super("token_invalid", "The token is not signed by any of the service's keys.");
  }
}

/** The service's public keys, and a cache of the tokens that they have verified. */
export class KeySet {
  readonly #keys = new Map<string, CryptoKey>();
  readonly #verified = new Map<string, Token>();
  #audiencePrefix = "";

  static async load(document: Json | null, testRoot: boolean): Promise<KeySet> {
    const set = new KeySet();
    set.#audiencePrefix = testRoot ? "test:" : "";
    for (const jwk of Array.isArray(document?.keys) ? document.keys : []) {
      if (typeof jwk?.kid !== "string") continue;
      const point = { kty: jwk.kty, crv: jwk.crv, x: jwk.x, y: jwk.y };
      // RFC 7517 says to skip any other sort of key.
      const key = await crypto.subtle
        .importKey("jwk", point, { name: "ECDSA", namedCurve: "P-256" }, false, ["verify"])
        .catch(() => undefined);
      if (key) set.#keys.set(jwk.kid, key);
    }
    if (set.#keys.size === 0) throw new Error("The key set has no P-256 key with a kid.");
    return set;
  }

  hasExactly(keyIds: string[]): boolean {
    return keyIds.length === this.#keys.size && keyIds.every((id) => this.#keys.has(id));
  }

  get cacheSize(): number {
    return this.#verified.size;
  }

  async authenticate(text: string): Promise<Token | Refusal> {
    const cached = this.#verified.get(text);
    if (cached) return cached;
    if (text.length > tokenLimit) return new Refusal("too_large", `The token is over ${tokenLimit} bytes long.`);
    try {
      const token = await this.#verify(text);
      if (this.#verified.size >= cachedTokens) this.#verified.delete(this.#verified.keys().next().value ?? "");
      this.#verified.set(text, token);
      return token;
    } catch (error) {
      return error instanceof Refusal ? error : invalid("is not a compact JWS");
    }
  }

  async #verify(text: string): Promise<Token> {
    const [, header, claims, signature] = compactJws.exec(text) ?? [];
    if (!header || !claims || !signature) throw invalid("is not a compact JWS");
    const key = this.#findKey(decodeObject(header));
    const signed = encoder.encode(`${header}.${claims}`);
    if (!(await crypto.subtle.verify({ name: "ECDSA", hash: "SHA-256" }, key, decode(signature), signed))) {
      throw invalid("is not signed by any of the service's keys");
    }
    return this.#readClaims(decodeObject(claims));
  }

  #findKey(header: Json): CryptoKey {
    if (header.alg !== "ES256") throw invalid("must have the alg ES256");
    if (header.typ !== "hallmark+jwt" && header.typ !== "JWT") throw invalid("must have the typ hallmark+jwt or JWT");
    if (header.crit != null) throw invalid("must not have crit");
    if (typeof header.kid !== "string") throw invalid("has no kid");
    const key = this.#keys.get(header.kid);
    if (!key) throw new UnknownKey();
    return key;
  }

  #readClaims(claims: Json): Token {
    const claim = <Value>(name: string, isValid: (value: unknown) => value is Value): Value => {
      const value = claims[name];
      if (!isValid(value)) throw invalid(`has no valid ${name}`);
      return value;
    };
    claim("iss", isText);
    claim("jti", isText);
    const audience = claim("aud", isText);
    const kind = claim("kind", isText);
    const appId = audience.replace(/^test:/, "").split("#")[0] ?? "";
    if (audience !== this.#audiencePrefix + appId + (kind === "production" ? "" : `#${kind}`)) {
      throw invalid(`has the audience ${audience}, which does not fit its kind or the option testRoot`);
    }
    const verdict = validVerdict(claim("sub", isText), appId, kind, claim("flags", isTextList));
    return { verdict, issuedAt: claim("iat", isInteger), expiresAt: claim("exp", isInteger) };
  }
}

export function accepted(token: Token, apps: readonly string[], kinds: readonly string[], nowMs: number): ValidVerdict {
  if (nowMs >= token.expiresAt * 1000) throw new Refusal("token_expired", "The token has expired. Get a new one.");
  requireApp(token.verdict, apps);
  if (!kinds.includes(token.verdict.kind)) {
    throw new Refusal("method_not_accepted", `A token of the kind ${token.verdict.kind} is not accepted here.`);
  }
  return token.verdict;
}

export function requireApp(verdict: ValidVerdict, apps: readonly string[]): void {
  if (apps.includes(verdict.appId)) return;
  throw new Refusal("wrong_app", `The evidence is for ${verdict.appId}, which is not accepted here.`);
}

/** Undefined for the kinds whose subject is no enrolled instance. */
export function instanceOf({ verdict }: Token): string | undefined {
  return verdict.kind === "debug" || verdict.kind === "device_check" ? undefined : verdict.instanceId;
}

function invalid(fault: string): Refusal {
  return new Refusal("token_invalid", `The token ${fault}.`);
}

/** Reads either base64 alphabet, with all of its padding or none. */
function decode(part: string): Uint8Array<ArrayBuffer> {
  const binary = atob(part.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

function decodeObject(part: string): Json {
  return JSON.parse(utf8.decode(decode(part))) ?? {};
}

const isText = (value: unknown): value is string => typeof value === "string";
const isInteger = (value: unknown): value is number => Number.isInteger(value);
const isTextList = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);
