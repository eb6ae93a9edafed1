// An API with a route at each level. `run` installs the library and serves this.

import { createRequire } from "node:module";
import { Hallmark } from "hallmark-backend";
import { guard, verdictOf } from "hallmark-backend/express";

// Unlike import, require finds Debian's Express through NODE_PATH.
const express = createRequire(import.meta.url)("express");

const audiences = process.env.HALLMARK_AUDIENCE.split(",");
const hallmark = new Hallmark({
  url: process.env.HALLMARK_URL,
  apps: audiences.map((audience) => audience.replace(/^test:/, "")),
  testRoot: audiences[0].startsWith("test:"),
  privateUrl: process.env.HALLMARK_PRIVATE_URL,
  key: process.env.HALLMARK_KEY,
});

/**
 * A real API takes the account from its session, and never from a header that the client chooses.
 * @type {(request: import("express").Request) => string | undefined}
 */
const account = (request) => request.get("Example-Account");

/** @type {import("express").RequestHandler} */
function answer(request, response) {
  const verdict = verdictOf(request);
  const observed = verdict.refusal?.code ?? null;
  response.json({ instance_id: verdict.instanceId ?? null, observed, body_bytes: request.body?.length ?? 0 });
}

const parser = express.raw({ type: () => true, limit: "10mb" });
const app = express();
app.post("/token", guard(hallmark, "token"), parser, answer);
app.post("/proof", guard(hallmark, "proof"), parser, answer);
app.post("/assertion", guard(hallmark, "assertion", { account }), parser, answer);
app.listen(Number(process.env.PORT), "127.0.0.1");
