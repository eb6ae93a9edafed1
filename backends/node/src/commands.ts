import { execFile, spawn } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { env } from "node:process";

const timeoutMs = 30_000;

/** Runs the `hallmark` command for the test helper, in a folder of its own. */
export class Commands {
  readonly key = crypto.randomUUID();
  readonly #binary: string;
  readonly #place: { cwd: string; env: Record<string, string | undefined> };
  #stopService = async (): Promise<void> => {};

  static async inNewFolder(): Promise<Commands> {
    return new Commands(await mkdtemp(resolve(tmpdir(), "hallmark-")));
  }

  private constructor(folder: string) {
    const binary = env.HALLMARK_BINARY ?? "hallmark";
    this.#binary = binary.includes("/") ? resolve(binary) : binary;
    // The developer's own HALLMARK_ variables may name a real deployment.
    const others = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("HALLMARK_")));
    this.#place = { cwd: folder, env: { ...others, HALLMARK_ADMIN_KEY: this.key, no_proxy: "*" } };
  }

  run(...args: string[]): Promise<string> {
    return new Promise((succeed, fail) => {
      execFile(this.#binary, args, { ...this.#place, timeout: timeoutMs }, (error, stdout, stderr) => {
        if (!error) return succeed(stdout.trim());
        const isMissing = error.code === "ENOENT";
        const notFound = "The hallmark command was not found. Put it on the path, or set HALLMARK_BINARY.";
        fail(new Error(isMissing ? notFound : `hallmark ${args.slice(0, 2).join(" ")} failed: ${stderr}${stdout}`));
      });
    });
  }

  /** Returns the file's path. */
  async write(content: string | Uint8Array, name: string = crypto.randomUUID()): Promise<string> {
    const path = resolve(this.#place.cwd, name);
    await writeFile(path, content);
    return path;
  }

  async serve(settings: object): Promise<{ url: string; privateUrl: string }> {
    await this.write(await this.run("emulate", "root"), "root.pem");
    this.#place.env.HALLMARK_CONFIG = await this.write(JSON.stringify(settings));
    const stdio = ["ignore", "ignore", "pipe"];
    const child = spawn(this.#binary, ["serve", "--test-root", "root.pem"], { ...this.#place, stdio });
    const ended = new Promise<void>((succeed) => child.on("close", succeed));
    this.#stopService = () => {
      child.kill("SIGKILL");
      return ended;
    };
    const deadline = setTimeout(this.#stopService, timeoutMs);
    const line = await new Promise<string>((succeed, fail) => {
      let log = "";
      let started: string | undefined;
      child.stderr.on("data", (chunk) => {
        if (started) return;
        log += String(chunk);
        started = /^.*"event":"started".*\n/m.exec(log)?.[0];
        if (started) succeed(started);
      });
      child.on("close", () => fail(new Error(`hallmark serve did not start: ${log}`)));
    }).finally(() => clearTimeout(deadline));
    const { url, private_listen } = JSON.parse(line);
    const privateUrl = `http://${private_listen}`;
    this.#place.env.HALLMARK_ADMIN_URL = privateUrl;
    return { url, privateUrl };
  }

  async close(): Promise<void> {
    await this.#stopService();
    await rm(this.#place.cwd, { recursive: true, force: true });
  }
}
