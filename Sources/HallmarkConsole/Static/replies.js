// The admin API's replies, for the type checker. No page loads this file.

/**
 * @typedef {{code: string, action: string, count: number}} Refusal
 * @typedef {{name: string, events: number, failed: number}} Failures
 * @typedef {{mode: string, enforce_percent: number, enforce_only?: string[]}} Rule
 * @typedef {{refusals: Refusal[], no_evidence: {name: string, count: number}[]}} Refused
 * @typedef {Rule & Refused & {name: string, level: string, valid: number[], invalid: number[], missing: number[],
 *   by_platform: {platform: string, valid: number, invalid: number, missing: number}[],
 *   next_step?: Refused & {rule: Rule}}} Guard
 * @typedef {{start: string, step: number, time: string, emulated: boolean, apps: string[], guards: Guard[],
 *   enrolments: {counts: number[], apple: number[], android: number[], advised_per_second: number},
 *   platform?: string, refusals: Refusal[], policy_version: number,
 *   devices: {supported: number[], unsupported: number[],
 *     by_stage: Failures[], by_os: Failures[], by_app_version: Failures[]},
 *   risk: {threshold: number, instances: number, sampled: number, spread: {keys: number, instances: number}[]}
 * }} Overview
 *
 * @typedef {{status: string, device_recognition: string[], app_recognition?: string, licensing?: string,
 *   play_protect?: string, testing_response: boolean}} PlayIntegrity
 * @typedef {{security_level: string, boot_state: string, locked: boolean, boot_key: string, provisioning: string,
 *   brand?: string, model?: string, os_version?: string, os_patch_level?: string, vendor_patch_level?: string,
 *   boot_patch_level?: string, signer: string, version_code: number, certified_at: string,
 *   play_integrity?: PlayIntegrity}} AndroidFacts
 * @typedef {{instance_id: string, key_hash: string, status: string, counter: number,
 *   denial?: {code: string, detail: string},
 *   findings: {name: string, code: string, outcome: string, rule: string, detail: string}[],
 *   last_refusal?: {code: string, detail: string, place: string, time: string},
 *   device?: {model: string, os?: string, os_version: string, os_build?: string, app_version?: string},
 *   app_id?: string, kind?: string, account?: string, has_auth_key?: boolean, certified_os_version?: string,
 *   risk_metric?: number, enrolled_at?: string, last_seen_at?: string, granted_at?: string, revoked_at?: string,
 *   account_source?: "app" | "backend", vouched_at?: string, revoked_by_ban?: boolean, requests_this_hour?: number,
 *   networks_this_hour?: number, deleted_at?: string, platform?: string, android?: AndroidFacts}} Instance
 * @typedef {{instances: Instance[], next?: string}} InstancePage
 * @typedef {{hour: string, guard?: string, outcome: string, requests: number}} ActivityTotal
 * @typedef {{network: string, requests: number, first_hour: string, last_hour: string,
 *   refused: number, other_instances: number}} NetworkTotal
 * @typedef {{days: number, hours: ActivityTotal[], networks: NetworkTotal[], same_account: Instance[],
 *   same_network: Instance[]}} Activity
 * @typedef {{time: string, event: string, detail?: string, address?: string, actor?: string}} TimelineEntry
 *
 * @typedef {{key: string, role: string}} Caller
 * @typedef {{label?: string, banned_at?: string, erased_at?: string, instances: number}} Account
 * @typedef {{number: number, time: string, actor: string, action: string, subject: string,
 *   reason?: string}} AuditEntry
 *
 * @typedef {{version: number, source: string}} PolicyText
 * @typedef {{version: number, time?: string, actor: string, note: string}} PolicyVersion
 * @typedef {{allowed: number, flagged: number, denied: number}} Counts
 * @typedef {{name: string, rule?: string, platform?: string, certified?: boolean, flagged: number, denied: number,
 *   newly_denied: number}} PreviewGroup
 * @typedef {{platform: string, devices: number, current: Counts, proposed: Counts, newly_denied: number}} PlatformTotals
 * @typedef {{policy_version: number, active_days: number, devices: number, sampled: number, unreported: number,
 *   current: Counts, proposed: Counts, newly_denied: number, told_to_update: number, newly_allowed: number,
 *   denied_after_grace: number, examples: string[], by_finding: PreviewGroup[], by_model: PreviewGroup[],
 *   by_os: PreviewGroup[], by_app_version: PreviewGroup[], idle_patterns: string[],
 *   by_platform: PlatformTotals[], by_patch_level: PreviewGroup[],
 *   mode_changes: Record<string, string>, degree_changes?: Record<string, Rule>,
 *   limits?: {instances: number, sampled: number,
 *     hits: {rule: string, instances: number, at_most: number, examples: string[]}[]},
 *   denies_most: boolean, lock_out?: string, warning?: string}} Preview
 *
 * @typedef {{list: string, number: string, claim: string, outcome: string, detail?: string}} Step
 * @typedef {{kind: string, missing: string[], stated_app_id?: string, valid?: boolean, code?: string, detail?: string,
 *   steps: Step[], facts: {name: string, value: string | number}[],
 *   likely_causes: {text: string, field?: string, value?: string}[]}} Inspection
 */
