import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { Hallmark } from "hallmark-backend";
import { guard, keepRawBody, verdictOf } from "hallmark-backend/express";
import { startService } from "hallmark-backend/testing";
import { apps, guards, listen, options, outcome } from "./support.js";

const express = createRequire(import.meta.url)("express");

async function startApp(t) {
  const hallmark = new Hallmark(options);
  const phone = await (await startService(t, hallmark, guards)).android();
  const pay = guard(hallmark, "pay");
  const answer = (request, response) => response.send(`${verdictOf(request).appId} ${request.body?.amount}`);
  const router = express.Router();
  router.post("/guard-first", pay, pay, express.json({ limit: "1mb" }), answer);
  router.post("/parser-first", express.json({ limit: "1mb", verify: keepRawBody }), pay, answer);
  router.post("/body-lost", express.json(), pay, answer);
  const waitForBody = (request, response, next) =>
    request.complete ? next() : setImmediate(waitForBody, request, response, next);
  router.post("/body-buffered", waitForBody, pay, express.json(), answer);
  const failingAccount = () => Promise.reject(new Error("no session"));
  router.post("/failing-account", guard(hallmark, "pay", { account: failingAccount }), answer);
  router.use((error, _request, response, _next) => response.send(error.message));
  const origin = await listen(t, express().use("/v1", router));
  return async (path, signed, body = signed) => {
    const url = `${origin}/v1${path}?q=%41+b`;
    const headers = await phone.headers("POST", url, { body: signed, level: "assertion" });
    headers["Content-Type"] = "application/json";
    return outcome(fetch(url, { method: "POST", headers, body, duplex: "half" }));
  };
}

test("a parser before or after the guard gets the body", async (t) => {
  const post = await startApp(t);
  const large = JSON.stringify({ amount: 5, padding: "x".repeat(500_000) });
  for (const path of ["/guard-first", "/parser-first"]) {
    assert.equal(await post(path, '{"amount": 5}'), `${apps[1]} 5`);
    assert.equal(await post(path, large, new Blob([large]).stream()), `${apps[1]} 5`);
    assert.equal(await post(path, ""), `${apps[1]} undefined`);
    assert.equal(await post(path, "", new Blob([]).stream()), `${apps[1]} undefined`);
    assert.equal(await post(path, "", '{"amount": 500}'), "403 request_mismatch stop");
  }
});

test("every chunk of a body that arrived before the guard is checked", async (t) => {
  const post = await startApp(t);
  const chunks = (...texts) => ReadableStream.from(texts.map((text) => Buffer.from(text)));
  assert.equal(await post("/body-buffered", '{"amount": 5}', chunks('{"amount"', ": 5}")), `${apps[1]} 5`);
  assert.equal(await post("/body-buffered", " ", chunks(" ", '{"amount": 500}')), "403 request_mismatch stop");
});

test("a body that a parser consumed never passes as an empty one", async (t) => {
  const log = t.mock.method(console, "error", () => {});
  const post = await startApp(t);
  assert.equal(await post("/body-lost", "", '{"amount": 500}'), "503 unavailable retry");
  assert.match(log.mock.calls[0].arguments[1], /keepRawBody/);
});

test("an error in the account function goes to Express", async (t) => {
  assert.equal(await (await startApp(t))("/failing-account", ""), "no session");
});

test("a request that passed no guard has no verdict", () => {
  assert.throws(() => verdictOf({}), /has not passed a guard/);
});
