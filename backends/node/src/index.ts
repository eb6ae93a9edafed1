export { type FetchGuardOptions, Hallmark } from "./hallmark.js";
export type { GuardedRequest } from "./request.js";
export type { Options } from "./settings.js";
export { Refusal, type Verdict } from "./verdict.js";
