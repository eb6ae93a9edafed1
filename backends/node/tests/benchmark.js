// Divides the cost of a token check by the cost of its signature check, and fails past the limits.

import assert from "node:assert/strict";
import { Hallmark } from "hallmark-backend";
import { startService } from "hallmark-backend/testing";
import { apps, guards, options } from "./support.js";

const limits = { new: 1.3, seen: 0.3 };
const cleanUps = [];
const service = await startService({ after: (cleanUp) => cleanUps.push(cleanUp) }, new Hallmark(options), guards);
const { url, privateUrl } = service;
const key = await service.run("keys", "create", "benchmark");
const tokens = [];
while (tokens.length < 100) tokens.push((await service.iphone()).token);

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const pair = await crypto.subtle.generateKey(algorithm, false, ["sign", "verify"]);
const texts = tokens.map((token) => Buffer.from(token.replace(/\.[^.]+$/, "")));
const signatures = await Promise.all(texts.map((text) => crypto.subtle.sign(algorithm, pair.privateKey, text)));

async function measure(passes) {
  // A server makes a new string for each request, so its hash is not known yet.
  const copies = tokens.map((token) => Buffer.from(token).toString("latin1"));
  const began = performance.now();
  for (const [index, token] of copies.entries()) assert.ok(await passes(token, index));
  return performance.now() - began;
}

const ratios = { new: [], seen: [] };
for (let round = 0; round < 201; round++) {
  const hallmark = new Hallmark({ url, apps, privateUrl, key, testRoot: true });
  await hallmark.refresh();
  const check = async (token) => (await hallmark.check("api", { header: () => token })).valid;
  const bare = await measure((_, index) =>
    crypto.subtle.verify(algorithm, pair.publicKey, signatures[index], texts[index]),
  );
  ratios.new.push((await measure(check)) / bare);
  ratios.seen.push((await measure(check)) / bare);
  hallmark.close();
}
for (const cleanUp of cleanUps) await cleanUp();
for (const [name, limit] of Object.entries(limits)) {
  const median = ratios[name].sort((a, b) => a - b)[100];
  console.log(`Node, ${name} token: ${median.toFixed(2)} signatures (limit ${limit})`);
  if (median > limit) process.exitCode = 1;
}
