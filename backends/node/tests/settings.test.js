import assert from "node:assert/strict";
import { test } from "node:test";
import { Hallmark } from "hallmark-backend";
import { guard } from "hallmark-backend/express";
import { apps, options } from "./support.js";

test("a bad option is refused with its cause", () => {
  const mistakes = [
    [{ url: undefined }, "url must be like"],
    [{ url: "https://user:secret@attest.example.com" }, "url must be like"],
    [{ privateUrl: "http://127.0.0.1:port" }, "privateUrl must be like"],
    [{ privateURL: "http://127.0.0.1:1" }, "no option"],
    [{ apps: [] }, "at least one"],
    [{ apps: apps[0] }, "must be an array"],
    [{ apps: [`test:${apps[0]}`] }, "set testRoot"],
    [{ key: undefined }, "both privateUrl and key"],
    [{ key: "a secret\r\nHeader: 1" }, "key must be"],
    [{ privateUrl: undefined, key: undefined, maxStalenessMs: 60 }, "maxStalenessMs needs"],
    [{ maxStalenessMs: Number.NaN }, "maxStalenessMs must"],
    [{ observeByDefault: ["a/b"] }, "not a guard's name"],
    [{ testRoot: "false" }, "testRoot must"],
    [{ timeoutMs: 0 }, "timeoutMs must"],
  ];
  for (const [change, cause] of mistakes) {
    const namesCause = ({ message }) => message.includes(cause) && !message.includes("secret");
    assert.throws(() => new Hallmark({ ...options, ...change }), namesCause, cause);
  }
});

test("white space around an option is ignored", () => {
  const spaced = { ...options, url: ` ${options.url}/\n`, apps: apps.map((app) => ` ${app}`), key: "unused\r\n" };
  assert.deepEqual(new Hallmark(spaced).settings, new Hallmark(options).settings);
});

test("a named guard never falls back to checking only the token", () => {
  const hallmark = new Hallmark({ url: options.url, apps });
  assert.throws(() => hallmark.guard("pay", () => new Response()), /needs privateUrl and key/);
  assert.throws(() => guard(hallmark, "pay"), /needs privateUrl and key/);
});
