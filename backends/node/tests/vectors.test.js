import assert from "node:assert/strict";
import { test } from "node:test";
import { bucketOf, enforces, parseAddress } from "../dist/enforcement.js";
import { accepted, cachedTokens, KeySet } from "../dist/tokens.js";
import { vectors } from "./support.js";

const { tokens, key_sets, unusable_key_sets } = vectors("tokens");

async function outcome(item, text) {
  const token = await (await KeySet.load(key_sets[item.key_set], item.test_root)).authenticate(text);
  if (token instanceof Error) return { code: token.code };
  try {
    const { instanceId, appId, kind, flags } = accepted(token, item.apps, item.kinds, item.now * 1000);
    return { instance_id: instanceId, app_id: appId, kind, flags };
  } catch (refusal) {
    return { code: refusal.code };
  }
}

test("each token has its expected outcome", async () => {
  assert.ok(tokens.length > 0);
  for (const item of tokens) assert.deepEqual(await outcome(item, item.token), item.expect, item.name);
});

test("an unusable key set is refused", async () => {
  for (const document of unusable_key_sets) await assert.rejects(KeySet.load(document, false), /no P-256 key/);
});

test("each client has its bucket", async () => {
  const { instances, addresses, not_addresses } = vectors("buckets");
  for (const [id, bucket] of Object.entries(instances)) assert.equal(await bucketOf(id, "::1"), bucket, id);
  for (const [text, bucket] of Object.entries(addresses)) {
    assert.equal(await bucketOf(undefined, parseAddress(text)), bucket, text);
  }
  for (const text of not_addresses) assert.equal(await bucketOf(undefined, parseAddress(text)), null, text);
});

test("each rule enforces what it should", () => {
  for (const item of vectors("enforcement")) {
    assert.equal(enforces(item.rule, item.code, item.bucket), item.enforced, JSON.stringify(item));
  }
});

test("any damage to the signed text is token_invalid", async () => {
  let seed = 1;
  const random = (below) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const good = tokens[0].token;
  const junk = 'Aa0.=-_+/ \n\0"é\ud800';
  for (let round = 0; round < 500; round++) {
    const start = random(good.lastIndexOf("."));
    const damaged = good.slice(0, start) + junk.substr(random(junk.length), random(3)) + good.slice(start + random(3));
    if (damaged !== good) assert.deepEqual(await outcome(tokens[0], damaged), { code: "token_invalid" }, damaged);
  }
});

test("the cache is bounded, and holds no refusal", async (t) => {
  const keys = await KeySet.load(key_sets["two keys"], false);
  await keys.authenticate("junk");
  assert.equal(keys.cacheSize, 0);
  // Every signature now passes, which makes any number of valid tokens.
  t.mock.method(crypto.subtle, "verify", async () => true);
  const signed = tokens[0].token.replace(/[^.]+$/, "");
  for (let index = 0; index < cachedTokens + 10; index++) await keys.authenticate(signed + (10_000_000 + index));
  assert.equal(keys.cacheSize, cachedTokens);
});
