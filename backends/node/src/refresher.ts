export const refreshTimeoutMs = 2000;
export const pollIntervalMs = 2000;
export const pollMaxAgeMs = 5000;
const retryIntervalMs = 2000;

type Timer = ReturnType<typeof setTimeout>;

export interface Clock {
  /** Unix time in milliseconds. */
  now(): number;
  /** Sets a timer that does not keep the process alive. */
  later(work: () => void, delayMs: number): Timer;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  later(work, delayMs) {
    const timer = setTimeout(work, delayMs);
    (timer as { unref?: () => void }).unref?.();
    return timer;
  },
};

export interface Environment extends Clock {
  report(error: unknown): void;
}

interface Attempt {
  began: number;
  controller: AbortController;
  done: Promise<void>;
}

/**
 * Calls `load` at an interval, from its first use.
 *
 * A serverless platform freezes or drops timers between requests. So a request that finds no recent attempt waits for
 * one. A failed attempt counts too, which keeps requests from waiting for a service that is down.
 */
export class Refresher {
  /** Why the last attempt failed. */
  failure: unknown;
  #attemptedAt = -Infinity;
  #running: Attempt | undefined;
  #timer: Timer | undefined;

  constructor(
    private readonly load: (signal: AbortSignal) => Promise<void>,
    private readonly intervalMs: number,
    private readonly maxAgeMs: number,
    private readonly environment: Environment,
  ) {}

  ifOverdue(): Promise<void> | undefined {
    if (this.#age(this.#attemptedAt) <= this.maxAgeMs) return undefined;
    const isRecent = this.#running && this.#age(this.#running.began) < refreshTimeoutMs;
    return isRecent ? this.settled() : this.now();
  }

  /** Starts an attempt in place of any that is running. The promise never rejects. */
  now(): Promise<void> {
    this.#start();
    return this.settled();
  }

  /** Waits until no attempt is running. It has a timer of its own, because a platform may have dropped the attempt's. */
  async settled(): Promise<void> {
    let timer: Timer | undefined;
    let isLate = false;
    const deadline = new Promise<void>((resolve) => {
      timer = setTimeout(() => {
        isLate = true;
        resolve();
      }, refreshTimeoutMs + 100);
    });
    while (this.#running && !isLate) await Promise.race([this.#running.done, deadline]);
    clearTimeout(timer);
  }

  close(): void {
    this.#cancel();
    this.#attemptedAt = -Infinity;
  }

  #cancel(): void {
    clearTimeout(this.#timer);
    this.#running?.controller.abort();
    this.#running = undefined;
  }

  #start(): void {
    this.#cancel();
    const attempt = { began: this.environment.now(), controller: new AbortController(), done: Promise.resolve() };
    this.#running = attempt;
    attempt.done = this.#run(attempt);
  }

  async #run(attempt: Attempt): Promise<void> {
    const deadline = this.environment.later(
      () => attempt.controller.abort(new Error("it timed out")),
      refreshTimeoutMs,
    );
    const failure = await this.load(attempt.controller.signal).catch((error: unknown) => error);
    clearTimeout(deadline);
    if (this.#running !== attempt) return;
    this.#running = undefined;
    this.#attemptedAt = attempt.began;
    this.failure = failure;
    if (failure) this.environment.report(failure);
    const interval = failure ? retryIntervalMs : this.intervalMs;
    this.#timer = this.environment.later(() => this.#start(), Math.max(0, interval - this.#age(attempt.began)));
  }

  #age(time: number): number {
    return Math.abs(this.environment.now() - time);
  }
}
