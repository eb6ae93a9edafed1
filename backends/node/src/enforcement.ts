// Decides which refusals a guard enforces, exactly as the service does.

/** A guard's enforcement, as `/v1/guards` gives it. */
export interface Rule {
  mode: string;
  enforce_percent: number;
  enforce_only?: string[];
}

export function enforces(rule: Rule, code: string, bucket: number | null): boolean {
  if (code === "revoked" || code === "leaked_key") return true;
  if (rule.mode === "observe") return false;
  if (rule.enforce_only && !rule.enforce_only.includes(code)) return false;
  return bucket === null ? rule.enforce_percent === 100 : bucket < rule.enforce_percent;
}

/** Returns the client's place for `enforce_percent`, from 0 to 99. */
export async function bucketOf(instanceId: string | undefined, address: string | undefined): Promise<number | null> {
  const sender = instanceId ? fromHex(instanceId) : address && subscriberBytes(address);
  if (!sender) return null;
  const hash = await crypto.subtle.digest("SHA-256", new Uint8Array(sender));
  return new DataView(hash).getUint32(0) % 100;
}

/** Returns the address in its normal form, or undefined if the text is no IP address. */
export function parseAddress(text: string | null | undefined): string | undefined {
  const bare = text?.split("%")[0] ?? "";
  if (!/^[\da-f:.]+$/i.test(bare)) return undefined;
  // The URL standard has the only parser of addresses that every runtime offers.
  const url = `http://[${bare.includes(":") ? bare : `::ffff:${bare}`}]`;
  return URL.canParse(url) ? new URL(url).hostname.slice(1, -1) : undefined;
}

function subscriberBytes(address: string): number[] {
  const [head = [], tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  const hex = groups.map((group) => group.padStart(4, "0")).join("");
  const isVersion4 = hex.startsWith("00000000000000000000ffff");
  return fromHex(isVersion4 ? hex.slice(24) : hex.slice(0, 16));
}

function fromHex(hex: string): number[] {
  return (hex.match(/../g) ?? []).map((pair) => Number.parseInt(pair, 16));
}
