import { readFileSync } from "node:fs";
import { createServer } from "node:http";

export const apps = ["ABCDE12345.com.example.app", "android:com.example.app"];
export const guards = { api: "token", proof: "proof", pay: "assertion" };
// The test helper replaces these URLs and this key.
export const options = { url: "http://127.0.0.1:1", apps, privateUrl: "http://127.0.0.1:1", key: "unused" };

export function vectors(name) {
  return JSON.parse(readFileSync(new URL(`../../../vectors/${name}.json`, import.meta.url)));
}

/** Returns the server's URL. */
export async function listen(t, handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** The body of a reply that passed, and otherwise its status, code and action. */
export async function outcome(response) {
  const { ok, status, headers } = await response;
  const body = await (await response).text();
  return ok ? body : `${status} ${headers.get("Hallmark-Error")} ${headers.get("Hallmark-Action")}`;
}
