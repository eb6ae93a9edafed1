package import Foundation
import HallmarkWire

/// The rules by which the store adds recent use to an instance, and keeps its stored findings current.
///
/// Requests never read the stored findings. They are an index for searches, and show which findings are new.
package struct InstanceReview: Sendable {
    /// What the store must write for one instance.
    package struct Changes {
        package var state: InstanceState
        package var activity: [ActivityCount] = []
        package var timeline: [TimelineEntry] = []
        package var webhooks: [WebhookMessage] = []
        /// Whether the instance has just passed a limit or a quarter of a quota, which every replica's cache must learn.
        package var mustLog = false
        /// Whether its findings may have changed. Most use changes none, so the store need not read the instance.
        /// A renewal that changes them is in the change log, which ``UsageJob`` follows.
        package var needsFindings = true

        package init(state: InstanceState) { self.state = state }
    }

    package let now: Date
    private let config: ConfigSnapshot
    private let apps: AppRegistry
    private let storesActivity: Bool

    init(config: ConfigSnapshot, apps: AppRegistry, storesActivity: Bool, at now: Date) {
        self.config = config
        self.apps = apps
        self.storesActivity = storesActivity
        self.now = now
    }

    package func adding(_ use: RecentUse, to state: InstanceState) -> Changes {
        var usage = state.usage
        usage.startHourIfEnded(at: use.startedAt)
        let limits = config.policy.section(for: use.appID).thresholds
        let passedBefore = Self.countPassed(limits, by: usage)
        var changes = Changes(state: state)
        for var count in use.counts {
            if count.isAdmittedByGuard { usage.requests += count.requests }
            count.network = usage.note(count.network, isAdmitted: count.isAdmittedByGuard)
            if storesActivity { changes.activity.append(count) }
        }
        if storesActivity {
            changes.timeline = Array(use.grants.prefix(max(0, Usage.timelineLimit - usage.storedGrants)))
            usage.storedGrants += changes.timeline.count
        }
        let passed = Self.countPassed(limits, by: usage)
        let usesQuarterOfQuota = addQuotaUses(of: use, to: &usage)
        changes.state.usage = usage
        changes.mustLog = passed > passedBefore || usesQuarterOfQuota
        changes.needsFindings = passed > 0 || use.isNewKey || !state.findings.isEmpty
        return changes
    }

    /// `stored` is the instance before `changes`.
    package func updateFindings(of stored: Instance, in changes: inout Changes) {
        var instance = stored
        instance.state = changes.state
        forgetEndedPeriods(in: &changes.state.usage)
        let summary = InstanceSummary(instance, under: config, apps: apps, at: now)
        let known = Set(changes.state.findings)
        changes.state.findings = summary.searchableFindings
        changes.state.severity = summary.severity
        for name in changes.state.findings where !known.contains(name) {
            // An app can switch the others on and off at will.
            if !Finding.Kind.ofBehaviour.contains(where: { $0.rawValue == name }) {
                changes.state.usage.startHourIfEnded(at: now.unixSeconds)
                guard changes.state.usage.storedFindings < Usage.timelineLimit else { continue }
                changes.state.usage.storedFindings += 1
            }
            if storesActivity { changes.timeline.append(TimelineEntry(time: now, event: "finding", detail: name)) }
            changes.webhooks.append(.finding(name, of: summary, at: now))
        }
    }

    func wouldChange(_ instance: Instance) -> Bool {
        var changes = Changes(state: instance.state)
        updateFindings(of: instance, in: &changes)
        return changes.state != instance.state
    }

    /// Returns whether that used up another quarter of a quota. Telling the replicas of every use would empty their caches.
    private func addQuotaUses(of use: RecentUse, to usage: inout Usage) -> Bool {
        var usesQuarter = false
        for (name, added) in use.quotaUses {
            guard let quota = config.policy.guards[name]?.quota else { continue }
            guard quota.current(added, at: now.unixSeconds) != nil else { continue }
            let before =
                quota.current(usage.quotas[name], at: now.unixSeconds)
                ?? QuotaWindow(startedAt: added.startedAt, used: 0)
            let used = before.used + added.used
            usage.quotas[name] = QuotaWindow(startedAt: before.startedAt, used: used)
            if 4 * used / quota.requests > 4 * before.used / quota.requests { usesQuarter = true }
        }
        return usesQuarter
    }

    private func forgetEndedPeriods(in usage: inout Usage) {
        usage.forgetEndedHour(at: now.unixSeconds)
        // A quota that the policy has dropped may come back with a rollback, so its count stays for a while.
        usage.quotas = usage.quotas.filter { name, window in
            now.unixSeconds - window.startedAt < config.policy.guards[name]?.quota?.seconds ?? 86_400
        }
    }

    private static func countPassed(_ limits: Policy.Thresholds, by usage: Usage) -> Int {
        (usage.requests > limits.requestsPerHour ? 1 : 0) + (usage.networks.count > limits.networksPerHour ? 1 : 0)
    }
}

extension InstanceSummary {
    /// A refusal that is no finding of the policy's, such as `leaked_key`, counts under its code. A revoked instance
    /// needs no more attention, so it has none.
    var searchableFindings: [String] {
        guard status == .flagged || status == .denied else { return [] }
        let otherRefusal = denial.flatMap { denial in findings.contains { $0.code == denial.code } ? nil : denial.code }
        return Set(findings.map(\.name) + [otherRefusal?.rawValue].compactMap { $0 }).sorted()
    }

    /// Findings about the use of guards weigh most. Then come the others about behaviour, a denial, and all the rest.
    var severity: Int {
        let names = searchableFindings
        let usage = Finding.Kind.ofUsage.count { names.contains($0.rawValue) }
        let behaviour = Finding.Kind.ofBehaviour.count { names.contains($0.rawValue) }
        return 10_000 * usage + 1000 * behaviour + (status == .denied ? 100 : 0) + min(names.count, 99)
    }
}
