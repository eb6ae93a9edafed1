// Tests guarded routes: with the real service and emulated phones, or with a stub that needs no binary.

import { Checker, type Checks } from "./checker.js";
import { Commands } from "./commands.js";
import type { Hallmark } from "./hallmark.js";
import { Refusal, type Verdict, validVerdict } from "./verdict.js";

export type Level = "token" | "proof" | "assertion";

/** The context of a test in `node:test`. With another runner, pass `{ after: onTestFinished }` or the like. */
export interface TestContext {
  after(cleanUp: () => void | Promise<void>): void;
}

/** The real service, under a test root. */
export interface Service {
  readonly url: string;
  readonly privateUrl: string;
  /** Enrols a new iPhone with the first Apple app. */
  iphone(options?: { account?: string }): Promise<Phone>;
  /** Enrols a new Android phone with the first Android app. */
  android(options?: { account?: string }): Promise<Phone>;
  /** Replaces the policy, such as with `{ guards: { pay: { mode: "observe" } } }`. */
  applyPolicy(policy: object): Promise<void>;
  /** Runs a `hallmark` command against this service, and returns its output. */
  run(...args: string[]): Promise<string>;
}

/** An emulated phone that has enrolled, and holds a token. */
export interface Phone {
  readonly instanceId: string;
  token: string;
  /** The headers that the SDK would send with this request. `url` must have the host that the backend will see. */
  headers(
    method: string,
    url: string,
    options?: { body?: string | Uint8Array; level?: Level },
  ): Promise<Record<string, string>>;
  /** Revokes the phone, which goes on sending its last token. */
  revoke(): Promise<void>;
  /** Replaces the phone's token with one that has expired. */
  expireToken(): Promise<void>;
}

/**
 * Starts `hallmark serve` for the apps of `hallmark`, and points `hallmark` at it until the test ends.
 *
 * `guards` gives each guard's level. The binary is `HALLMARK_BINARY`, or `hallmark` on the path.
 */
export async function startService(
  test: TestContext,
  hallmark: Hallmark,
  guards: Record<string, Level> = {},
): Promise<Service> {
  const commands = await Commands.inNewFolder();
  test.after(() => commands.close());
  const { apps } = hallmark.settings;
  const signers = [await commands.run("emulate", "signer")];
  const { url, privateUrl } = await commands.serve({
    listen: "127.0.0.1:0",
    private_listen: "127.0.0.1:0",
    requests_per_address: 0,
    requests_per_instance: 0,
    apps: apps.map((id) => (id.startsWith("android:") ? { id, signers } : id)),
    guards: Object.fromEntries(Object.entries(guards).map(([name, level]) => [name, { level, body: "forwarded" }])),
  });
  // A backend with only the public URL sees no revocations, and its tests should show that.
  const following = hallmark.settings.privateUrl ? { privateUrl, key: commands.key } : {};
  replaceChecker(test, hallmark, new Checker({ ...hallmark.settings, ...following, url, testRoot: true }));

  const enrol = async (isAndroid: boolean, account: string | undefined): Promise<Phone> => {
    const app = apps.find((id) => id.startsWith("android:") === isAndroid);
    if (!app) throw new Error(`apps has no ${isAndroid ? "Android" : "Apple"} app.`);
    const options = ["--app", app, "--url", url, ...(account === undefined ? [] : [`--account=${account}`])];
    return enrolPhone(commands, hallmark, options);
  };
  return {
    url,
    privateUrl,
    iphone: (options) => enrol(false, options?.account),
    android: (options) => enrol(true, options?.account),
    run: (...args) => commands.run(...args),
    async applyPolicy(policy) {
      await commands.run("policy", "apply", await commands.write(JSON.stringify(policy)));
      await hallmark.refresh();
    },
  };
}

/** Makes every guard of `hallmark` give this result until the test ends. By default, every request passes. */
export function stub(test: TestContext, hallmark: Hallmark, result?: Verdict | Refusal): void {
  const given = result ?? validVerdict("0".repeat(32), hallmark.settings.apps[0] ?? "", "production", []);
  const check = (): Promise<Verdict> => (given instanceof Refusal ? Promise.reject(given) : Promise.resolve(given));
  replaceChecker(test, hallmark, { check, refresh: async () => {}, close: () => {} });
}

/** The app's own checker, and then those of the tests that are running. Runners differ in the order of their clean-ups. */
const stacks = new WeakMap<Hallmark, Checks[]>();

function replaceChecker(test: TestContext, hallmark: Hallmark, checker: Checks): void {
  const stack = stacks.get(hallmark) ?? [hallmark.checker];
  stacks.set(hallmark, stack);
  stack.push(checker);
  hallmark.checker = checker;
  test.after(() => {
    stack.splice(stack.indexOf(checker), 1);
    hallmark.checker = stack.at(-1) ?? checker;
    checker.close();
  });
}

async function enrolPhone(commands: Commands, hallmark: Hallmark, options: string[]): Promise<Phone> {
  const name = `--phone=${crypto.randomUUID()}`;
  const grant = JSON.parse(await commands.run("emulate", "enrol", name, ...options));
  const phone: Phone = {
    instanceId: grant.instance_id,
    token: grant.token,
    async headers(method, url, { body = "", level = "token" } = {}) {
      const request = ["--method", method, "--level", level, "--body-file", await commands.write(body)];
      const printed = await commands.run(
        "emulate",
        "headers",
        url,
        name,
        ...request,
        "--with-token",
        "--token",
        phone.token,
      );
      return Object.fromEntries(printed.split("\n").map((line) => line.split(": ")));
    },
    async revoke() {
      await commands.run("instances", "revoke", phone.instanceId);
      await hallmark.refresh();
    },
    async expireToken() {
      phone.token = await commands.run("emulate", "expire", phone.token, "--test-root", "root.pem");
    },
  };
  return phone;
}
