import { bucketOf, enforces, parseAddress, type Rule } from "./enforcement.js";
import { type Guard, Guards } from "./guards.js";
import { Keys } from "./keys.js";
import { type Clock, type Refresher, systemClock } from "./refresher.js";
import { accountOf, type GuardedRequest } from "./request.js";
import { Revocations } from "./revocations.js";
import { defaultGuard, type Settings } from "./settings.js";
import { accepted, instanceOf, requireApp, type Token } from "./tokens.js";
import { Refusal, unavailable, type ValidVerdict, type Verdict } from "./verdict.js";
import { type Answer, Verifier } from "./verifier.js";

const logIntervalMs = 60_000;

export interface Checks {
  check(name: string, request: GuardedRequest): Promise<Verdict>;
  refresh(): Promise<void>;
  close(): void;
}

/** One request at one guard. `guard` is undefined if the service has not listed it. */
interface Check {
  name: string;
  guard: Guard | undefined;
  request: GuardedRequest;
  token: Token | Refusal;
}

/** The order of checks. */
export class Checker implements Checks {
  readonly #keys: Keys;
  readonly #guards: Guards | undefined;
  readonly #revocations: Revocations | undefined;
  readonly #verdicts = new WeakMap<object, Map<string, Verdict>>();
  readonly #verifier: Verifier | undefined;
  readonly #refreshers: Refresher[];
  readonly #builtIn: Map<string, Guard>;
  readonly #logged = new Set<string>();
  #loggedSince = -Infinity;

  constructor(
    readonly settings: Settings,
    private readonly clock: Clock = systemClock,
  ) {
    const environment = { ...clock, report: (fault: unknown): void => this.#report(fault) };
    this.#keys = new Keys(settings, environment);
    this.#refreshers = [this.#keys.refresher];
    if (settings.privateUrl) {
      this.#guards = new Guards(settings.privateUrl, settings, environment, (ids) => this.#keys.expect(ids));
      this.#revocations = new Revocations(settings.privateUrl, settings, environment);
      this.#verifier = new Verifier(settings.privateUrl, settings);
      this.#refreshers.push(this.#guards.refresher, this.#revocations.refresher);
    }
    const enforcement = this.#defaultRule(defaultGuard);
    this.#builtIn = new Map([
      [defaultGuard, { level: "token", apps: settings.apps, kinds: ["production"], enforcement }],
    ]);
  }

  async check(name: string, request: GuardedRequest): Promise<Verdict> {
    const key = `${name} ${accountOf(request) ?? ""}`;
    const earlier = request.original && this.#verdicts.get(request.original);
    const verdict = earlier?.get(key) ?? (await this.#decide(name, request));
    if (request.original) this.#verdicts.set(request.original, (earlier ?? new Map()).set(key, verdict));
    return verdict;
  }

  async #decide(name: string, request: GuardedRequest): Promise<Verdict> {
    for (const pending of this.#refreshers.map((refresher) => refresher.ifOverdue())) {
      if (pending) await pending;
    }
    const token = await this.#keys.authenticate(request.header("hallmark-token"));
    const guard = (this.#guards?.listed ?? this.#builtIn).get(name);
    const check = { name, guard, request, token };
    let answer: Answer;
    try {
      if (!guard) throw new Error(`The service has no guard ${JSON.stringify(name)}, or its guards are not loaded.`);
      if (this.#isOffline(name, guard, request)) return this.#checkOffline(guard, token);
      answer = await this.#ask(check, guard.level);
    } catch (error) {
      const refusal = this.#refusalFor(error, token);
      answer = { result: refusal, isEnforced: await this.#enforces(check, refusal.code) };
    }
    if (!(answer.result instanceof Refusal)) return answer.result;
    if (answer.isEnforced) throw answer.result;
    return { valid: false, flags: [], refusal: answer.result };
  }

  async refresh(): Promise<void> {
    await Promise.all(this.#refreshers.map((refresher) => refresher.now()));
    for (const { failure } of this.#refreshers) {
      if (failure) throw failure;
    }
  }

  close(): void {
    for (const refresher of this.#refreshers) refresher.close();
  }

  #isOffline(name: string, guard: Guard, request: GuardedRequest): boolean {
    // Only the service knows an instance's account.
    if (guard.level !== "token" || accountOf(request) !== undefined) return false;
    if (this.settings.askService.includes(name)) return false;
    if (this.#revocations?.areKnown() ?? true) return true;
    // The service has never answered, so asking it would not help.
    return !this.#guards?.listed && this.settings.maxStalenessMs === Infinity;
  }

  #checkOffline(guard: Guard, token: Token | Refusal): ValidVerdict {
    if (token instanceof Refusal) throw token;
    // A ban comes before expiry, because a guard that only observes lets an expired token through.
    const revocation = this.#revocations?.refusalOf(token);
    if (revocation) throw revocation;
    return accepted(token, guard.apps, guard.kinds, this.clock.now());
  }

  async #ask(check: Check, level: string): Promise<Answer> {
    if (!this.#verifier) throw new Error("Naming an account needs privateUrl and key.");
    // Waiting for a silent service would slow down a request that passes anyway.
    if (this.#guards?.refresher.failure && !(await this.#enforces(check, "unavailable"))) {
      throw new Error("The service is down, so guards that observe do not ask it.");
    }
    const { request } = check;
    const { maxBody, apps } = this.settings;
    const isSigned = level !== "token" && (request.header("hallmark-proof") || request.header("hallmark-assertion"));
    const body = isSigned ? await request.readBody(maxBody) : undefined;
    if (body && body.length > maxBody) {
      throw new Refusal("too_large", `A signed request's body may have ${maxBody} bytes at most.`);
    }
    const answer = await this.#verifier.ask(check.name, request, body);
    if (!(answer.result instanceof Refusal)) requireApp(answer.result, apps);
    return answer;
  }

  /** A known ban still holds when the service is not asked. */
  #refusalFor(error: unknown, token: Token | Refusal): Refusal {
    if (!(error instanceof Refusal)) this.#report(error);
    const revocation = token instanceof Refusal ? undefined : this.#revocations?.refusalOf(token);
    if (revocation?.code === "revoked") return revocation;
    return error instanceof Refusal ? error : unavailable();
  }

  async #enforces({ name, guard, request, token }: Check, code: string): Promise<boolean> {
    const bucket = await bucketOf(
      token instanceof Refusal ? undefined : instanceOf(token),
      parseAddress(request.address),
    );
    return enforces(guard?.enforcement ?? this.#defaultRule(name), code, bucket);
  }

  #defaultRule(name: string): Rule {
    return { mode: this.settings.observeByDefault.includes(name) ? "observe" : "enforce", enforce_percent: 100 };
  }

  /** Logs each message once a minute, because a fault may repeat with every request. */
  #report(fault: unknown): void {
    if (Math.abs(this.clock.now() - this.#loggedSince) >= logIntervalMs) {
      this.#logged.clear();
      this.#loggedSince = this.clock.now();
    }
    const message = fault instanceof Error ? fault.message : String(fault);
    if (this.#logged.has(message) || this.#logged.size >= 20) return;
    this.#logged.add(message);
    console.error("Hallmark: %s", message);
  }
}
