export interface Options {
  /** The service's public URL. */
  url: string;
  /** The App IDs that may pass. */
  apps: readonly string[];
  /** The service's private listener. Without it, only the guard named `token` is available, and revocations are not seen. */
  privateUrl?: string | undefined;
  /** A backend key, for the private listener. */
  key?: string | undefined;
  /** Whether the service runs under `--test-root`. */
  testRoot?: boolean | undefined;
  /** Guards that only observe until the service has listed their modes. */
  observeByDefault?: readonly string[] | undefined;
  /** Guards whose tokens go to the service too, which then counts them and applies its policy. */
  askService?: readonly string[] | undefined;
  /** With revocations older than this, tokens go to the service too. */
  maxStalenessMs?: number | undefined;
  /** The size in bytes of the largest body that a proof or an assertion may sign. The default is 1 MiB. */
  maxBody?: number | undefined;
  /** How long a request waits for the service's verdict. The default is 3000. */
  timeoutMs?: number | undefined;
}

export interface Settings {
  url: string;
  apps: readonly string[];
  privateUrl: string | undefined;
  key: string | undefined;
  testRoot: boolean;
  observeByDefault: readonly string[];
  askService: readonly string[];
  maxStalenessMs: number;
  maxBody: number;
  timeoutMs: number;
}

export const defaultGuard = "token";

export function readSettings(options: Options): Settings {
  const settings: Settings = {
    url: readUrl("url", options.url),
    apps: readNames("apps", options.apps),
    privateUrl: options.privateUrl === undefined ? undefined : readUrl("privateUrl", options.privateUrl),
    key: options.key?.trim(),
    testRoot: options.testRoot ?? false,
    observeByDefault: readNames("observeByDefault", options.observeByDefault ?? []),
    askService: readNames("askService", options.askService ?? []),
    maxStalenessMs: options.maxStalenessMs ?? Infinity,
    maxBody: options.maxBody ?? 1024 * 1024,
    timeoutMs: options.timeoutMs ?? 3000,
  };
  for (const name of Object.keys(options)) must(name in settings, `There is no option ${JSON.stringify(name)}.`);
  must(settings.apps.length > 0, "apps needs at least one App ID.");
  for (const app of settings.apps) {
    must(
      /^(android:)?[\w-]+(\.[\w-]+)+$/.test(app),
      `apps: ${JSON.stringify(app)} must be like ABCDE12345.com.example.app or android:com.example.app. ` +
        "For a service under a test root, set testRoot.",
    );
  }
  const isFollowing = settings.privateUrl !== undefined;
  must(isFollowing === (settings.key !== undefined), "Give both privateUrl and key, or neither.");
  must(/^[!-~]+$/.test(settings.key ?? "none"), "key must be a backend key, as `hallmark keys create` prints it.");
  must(typeof settings.testRoot === "boolean", "testRoot must be true or false.");
  for (const name of [...settings.observeByDefault, ...settings.askService]) requireGuard(settings, name);
  must(isFollowing || settings.askService.length === 0, "askService needs privateUrl and key.");
  must(
    isFollowing || settings.maxStalenessMs === Infinity,
    "maxStalenessMs needs privateUrl and key, since only they give revocations.",
  );
  must(settings.maxStalenessMs >= 5000, "maxStalenessMs must be 5000 or more.");
  must(Number.isInteger(settings.maxBody) && settings.maxBody > 0, "maxBody must be a number of bytes above 0.");
  must(settings.timeoutMs >= 1 && settings.timeoutMs <= 60_000, "timeoutMs must be from 1 to 60000.");
  return settings;
}

export function requireGuard(settings: Settings, name: string): void {
  const quoted = JSON.stringify(name);
  must(/^[\w-]{1,64}$/.test(name), `${quoted} is not a guard's name, which is 1 to 64 letters, digits, - and _.`);
  must(
    name === defaultGuard || settings.privateUrl !== undefined,
    `The guard ${quoted} needs privateUrl and key, because only the service knows its level.`,
  );
}

function readUrl(name: string, given: string): string {
  const url = String(given).trim();
  // The message leaves the URL out, because it may hold a password.
  must(
    /^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/.test(url) && URL.canParse(url),
    `${name} must be like https://attest.example.com, with no user or query.`,
  );
  return url.replace(/\/+$/, "");
}

function readNames(setting: string, names: readonly string[]): string[] {
  must(Array.isArray(names), `${setting} must be an array.`);
  return names.map((name) => String(name).trim());
}

function must(condition: boolean, message: string): void {
  if (!condition) throw new TypeError(message);
}
