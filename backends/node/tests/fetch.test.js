import assert from "node:assert/strict";
import { test } from "node:test";
import { Hallmark, Refusal } from "hallmark-backend";
import { startService, stub } from "hallmark-backend/testing";
import { apps, guards, options, outcome } from "./support.js";

const url = "https://api.example.com/a%2Fb?q=%41+b&r=%27";
const hallmark = new Hallmark({ ...options, maxBody: 10 });
const echo = async (request, verdict, context = "") =>
  new Response(`${verdict.appId ?? verdict.refusal.code} ${await request.text()}${context}`);
const post = (headers, body) => new Request(url, { method: "POST", headers, body, duplex: "half" });

test("the handler gets the verdict, the body and the other arguments", async (t) => {
  const service = await startService(t, hallmark, guards);
  for (const [index, phone] of [await service.iphone(), await service.android()].entries()) {
    for (const [guard, level] of Object.entries(guards)) {
      const headers = await phone.headers("POST", url, { body: "5", level });
      assert.equal(await outcome(hallmark.guard(guard, echo)(post(headers, "5"), "!")), `${apps[index]} 5!`);
    }
  }
});

test("refusals have the status and headers that the SDKs act on", async (t) => {
  t.mock.method(console, "error", () => {});
  const phone = await (await startService(t, hallmark, guards)).iphone({ account: "user-7" });
  const headers = await phone.headers("POST", url, { body: "5", level: "assertion" });
  const pay = hallmark.guard("pay", echo, { account: async (_request, account) => account });
  const used = post(headers, "5");
  await used.text();
  assert.equal(await outcome(pay(used)), "503 unavailable retry");
  assert.equal(await outcome(pay(post({}))), "403 evidence_missing stop");
  assert.equal(await outcome(pay(post(headers, "500"))), "403 request_mismatch stop");
  assert.equal(await outcome(pay(post(headers, "5".repeat(11)))), "413 too_large stop");
  assert.equal(await outcome(pay(post(headers, "5"), "user-8")), "403 account_mismatch stop");
});

test("an endless body is refused, and an observed one reaches the handler whole", async (t) => {
  const service = await startService(t, hallmark, guards);
  await service.applyPolicy({ guards: { proof: { mode: "observe" } } });
  const headers = { "Hallmark-Proof": "a", "Hallmark-Assertion": "a" };
  const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(4)) });
  assert.equal(await outcome(hallmark.guard("pay", echo)(post(headers, endless))), "413 too_large stop");
  const long = "5".repeat(100);
  assert.equal(await outcome(hallmark.guard("proof", echo)(post(headers, long))), `too_large ${long}`);
});

test("the address picks the clients of enforce_percent", async (t) => {
  await (await startService(t, hallmark, guards)).applyPolicy({
    guards: { api: { enforce_percent: 10 }, proof: { enforce_percent: 10 } },
  });
  for (const guard of ["api", "proof"]) {
    const from = (address) => outcome(hallmark.guard(guard, echo, { address: () => address })(post({})));
    assert.equal(await from("203.0.113.165"), "403 token_missing renew");
    assert.equal(await from("203.0.113.110"), "token_missing ");
  }
});

test("the helper gives a revoked phone and an expired token", async (t) => {
  const service = await startService(t, hallmark, guards);
  const [revoked, expired] = [await service.android(), await service.iphone()];
  await revoked.revoke();
  await expired.expireToken();
  const send = async (phone) => outcome(hallmark.guard("api", echo)(post(await phone.headers("POST", url))));
  assert.equal(await send(revoked), "403 revoked stop");
  assert.equal(await send(expired), "403 token_expired renew");
});

test("the stub needs no binary", async (t) => {
  const pay = hallmark.guard("pay", echo);
  stub(t, hallmark);
  assert.equal(await outcome(pay(post({}))), `${apps[0]} `);
  stub(t, hallmark, new Refusal("rate_limited"));
  assert.equal(await outcome(pay(post({}))), "429 rate_limited retry");
});

test("the service is still in place after a subtest's stub", async (t) => {
  const phone = await (await startService(t, hallmark, guards)).iphone();
  await t.test("a subtest", (subtest) => stub(subtest, hallmark));
  const age = hallmark.guard("proof", (_request, verdict) => new Response(typeof verdict.installAge));
  assert.equal(await outcome(age(post(await phone.headers("POST", url, { level: "proof" })))), "number");
});
