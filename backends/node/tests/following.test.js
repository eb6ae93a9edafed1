// The library reaches the real service through a relay that the test can cut. It has a clock of the test's own, and its
// background timers never fire, as in a frozen function.

import assert from "node:assert/strict";
import { request as httpRequest } from "node:http";
import { test } from "node:test";
import { Hallmark } from "hallmark-backend";
import { startService } from "hallmark-backend/testing";
import { Checker } from "../dist/checker.js";
import { Revocations } from "../dist/revocations.js";
import { apps, guards, listen, options, vectors } from "./support.js";

const keySetPath = "/.well-known/jwks.json";
const unknownKid = { "Hallmark-Token": vectors("tokens").tokens[0].token };
const publicOnly = { privateUrl: undefined, key: undefined };

async function startBackend(t, changes = {}) {
  const helped = new Hallmark(options);
  const service = await startService(t, helped, guards);
  const backend = { service, skew: 0, calls: [], isCutOff: false, log: [] };
  const relay = (target) =>
    listen(t, (request, response) => {
      backend.calls.push(request.url.split("?")[0]);
      if (backend.isCutOff === true || request.url.startsWith(backend.isCutOff)) return response.destroy();
      const { method, headers } = request;
      const relayReply = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      request.pipe(httpRequest(target + request.url, { method, headers }, relayReply));
    });
  const urls = { url: await relay(service.url), privateUrl: await relay(service.privateUrl) };
  const settings = { ...helped.checker.settings, ...urls, ...changes };
  const checker = new Checker(settings, { now: () => Date.now() + backend.skew * 1000, later: () => undefined });
  t.mock.method(console, "error", (_format, message) => backend.log.push(message));
  backend.refresh = async () => {
    await checker.refresh();
    backend.calls.length = 0;
  };
  backend.code = (guard, headers, account) => {
    const header = (name) => new Headers(headers).get(name);
    const request = { method: "POST", host: "a", target: "/", header, account, readBody: async () => new Uint8Array() };
    return checker.check(guard, request).then(
      (verdict) => (verdict.valid ? "valid" : `observed ${verdict.refusal.code}`),
      (refusal) => refusal.code,
    );
  };
  return backend;
}

const signed = (phone, level = "token") => phone.headers("POST", "http://a/", { level });

test("a function that was frozen loads revocations before it answers", async (t) => {
  const backend = await startBackend(t);
  const phone = await backend.service.iphone();
  const headers = await signed(phone);
  assert.equal(await backend.code("api", headers), "valid");
  await phone.revoke();
  backend.skew += 5;
  assert.equal(await backend.code("api", headers), "revoked");
  backend.calls.length = 0;
  assert.equal(await backend.code("api", headers), "revoked");
  assert.deepEqual(backend.calls, []);
});

test("with the service down only one request waits, and tokens still pass", async (t) => {
  const backend = await startBackend(t);
  const headers = await signed(await backend.service.android());
  await backend.refresh();
  backend.isCutOff = true;
  backend.skew += 1000;
  for (let round = 0; round < 5; round++) assert.equal(await backend.code("api", headers), "valid");
  assert.deepEqual(backend.calls.sort(), [keySetPath, "/v1/guards", "/v1/revocations"]);
  assert.equal(await backend.code("api", unknownKid), "unavailable");
  backend.skew += 3600;
  assert.equal(await backend.code("api", headers), "token_expired");
});

test("maxStalenessMs bounds the age of the revocations", async (t) => {
  const backend = await startBackend(t, { maxStalenessMs: 60_000 });
  const headers = await signed(await backend.service.iphone());
  await backend.refresh();
  backend.isCutOff = true;
  backend.skew += 30;
  assert.equal(await backend.code("api", headers), "valid");
  backend.skew += 30;
  assert.equal(await backend.code("api", headers), "unavailable");
  backend.isCutOff = false;
  backend.skew += 6;
  assert.equal(await backend.code("api", headers), "valid");
});

test("parallel unknown kids cause one fetch in thirty seconds", async (t) => {
  const backend = await startBackend(t, publicOnly);
  await backend.refresh();
  for (const fetches of [1, 1, 2]) {
    const codes = await Promise.all(Array.from({ length: 50 }, () => backend.code("token", unknownKid)));
    assert.deepEqual([...new Set(codes)], ["token_invalid"]);
    assert.equal(backend.calls.length, fetches);
    backend.skew += 15;
  }
});

test("a start during an outage opens only the guards that observe by default", async (t) => {
  const backend = await startBackend(t, { observeByDefault: ["api"] });
  backend.isCutOff = true;
  assert.equal(await backend.code("api", {}), "observed unavailable");
  for (const _ of [1, 2]) assert.equal(await backend.code("pay", {}), "unavailable");
  assert.equal(backend.log.filter((line) => line.includes('"pay"')).length, 1);
  backend.isCutOff = false;
  backend.skew += 6;
  assert.equal(await backend.code("api", {}), "token_missing");
});

test("an observing guard skips a service that is down, but keeps known bans", async (t) => {
  const backend = await startBackend(t);
  const [honest, banned] = [await backend.service.iphone(), await backend.service.iphone()];
  await banned.revoke();
  await backend.service.applyPolicy({ guards: { proof: { mode: "observe" } } });
  await backend.refresh();
  backend.isCutOff = true;
  backend.skew += 6;
  assert.equal(await backend.code("proof", await signed(honest, "proof")), "observed unavailable");
  assert.equal(await backend.code("proof", await signed(banned, "proof")), "revoked");
  assert.ok(!backend.calls.includes("/v1/verify/proof"));
});

test("with too many revocations, tokens go to the service until some expire", async (t) => {
  const usualLimit = Revocations.limit;
  t.after(() => Object.assign(Revocations, { limit: usualLimit }));
  Revocations.limit = 1;
  const backend = await startBackend(t);
  const [first, second] = [await backend.service.iphone(), await backend.service.iphone()];
  for (const phone of [first, second]) {
    await phone.revoke();
    await backend.refresh();
  }
  assert.equal(await backend.code("api", await signed(second)), "revoked");
  assert.deepEqual(backend.calls, ["/v1/verify/api"]);
  backend.skew += 2 * 86400;
  await backend.code("api", {});
  assert.ok(backend.calls.includes("/v1/revocations"));
});

for (const [changes, guard, cause] of [
  [{ key: "wrong" }, "token", /API key is wrong/],
  [{ testRoot: false }, "pay", /Set testRoot/],
  [{}, "py", /"py"/],
]) {
  test(`our own mistake is unavailable, and the log has ${cause}`, async (t) => {
    const backend = await startBackend(t, changes);
    assert.equal(await backend.code(guard, await signed(await backend.service.iphone(), "assertion")), "unavailable");
    assert.match(backend.log.join(), cause);
  });
}

test("only the library's own apps pass at any level", async (t) => {
  const backend = await startBackend(t, { apps: [apps[0]] });
  const phone = await backend.service.android();
  for (const [guard, level] of Object.entries(guards)) {
    assert.equal(await backend.code(guard, await signed(phone, level)), "wrong_app");
  }
});

test("with only the public URL tokens pass, and an account is a fault", async (t) => {
  const backend = await startBackend(t, publicOnly);
  const headers = await signed(await backend.service.iphone());
  assert.equal(await backend.code("token", headers), "valid");
  assert.equal(await backend.code("token", headers, "user-7"), "unavailable");
  assert.deepEqual(backend.calls, [keySetPath]);
});

test("a process that has never loaded revocations asks the service", async (t) => {
  const backend = await startBackend(t);
  const phone = await backend.service.iphone();
  await phone.revoke();
  backend.isCutOff = "/v1/revocations";
  assert.equal(await backend.code("api", await signed(phone)), "revoked");
});

test("a guard that asks the service gets its quota", async (t) => {
  const backend = await startBackend(t, { askService: ["api"] });
  await backend.service.applyPolicy({ guards: { api: { quota: { requests: 1, seconds: 60 } } } });
  const headers = await signed(await backend.service.iphone());
  assert.deepEqual([await backend.code("api", headers), await backend.code("api", headers)], ["valid", "rate_limited"]);
});

test("an account may be a number, or empty", async (t) => {
  const backend = await startBackend(t);
  const headers = await signed(await backend.service.iphone({ account: "7" }));
  const codes = await Promise.all([7, "", 8].map((account) => backend.code("api", headers, account)));
  assert.deepEqual(codes, ["valid", "valid", "account_mismatch"]);
});
