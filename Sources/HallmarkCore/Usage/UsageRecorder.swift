import Foundation
import HallmarkCrypto
import HallmarkWire

/// Counts each instance's requests in memory, so that no request waits for a write. ``UsageJob`` stores the counts.
package final class UsageRecorder: Sendable {
    private struct QuotaKey: Hashable {
        let id: InstanceID
        let guardName: String
    }

    private struct State {
        var uses: [InstanceID: RecentUse] = [:]
        var rows = 0
        var dropped = 0
        /// This replica's own count, since the cached row does not show its latest requests.
        var quotas = RandomEvictionCache<QuotaKey, QuotaWindow>(capacity: 32_768)
    }

    /// This bounds the memory while the store is slow.
    private static let rowLimit = 50_000

    private let state = Locked(State())

    package init() {}

    /// How many requests went uncounted because too many counts were waiting.
    package var dropped: Int { state.withLock { $0.dropped } }

    func record(_ decision: DecisionEvent, of id: InstanceID, appID: String, at now: Date) {
        let count = ActivityCount(
            hour: now.unixSeconds / 3600 * 3600, guardName: decision.guardUse?.name ?? "", outcome: decision.outcome,
            network: Network(subscriber: decision.source.subscriber), requests: 1)
        state.withLock { state in
            guard state.rows < Self.rowLimit else {
                state.dropped += 1
                return
            }
            if state.uses[id, default: RecentUse(appID: appID, at: now)].add(count) { state.rows += 1 }
            guard decision.isGrant else { return }
            state.uses[id]?.add(
                grant: TimelineEntry(time: now, event: decision.operation.name, address: decision.source.address))
        }
    }

    /// Counts a token-level request toward its guard's quota, or throws if that is used up.
    func takeQuota(under limits: GuardLimits, for instance: Instance, at now: Date) throws {
        guard let quota = limits.quota else { return }
        let key = QuotaKey(id: instance.id, guardName: limits.guardName)
        try state.withLock { state in
            let known = [state.quotas[key], instance.state.usage.quotas[limits.guardName]]
            let fullest = known.compactMap { quota.current($0, at: now.unixSeconds) }.max { $0.used < $1.used }
            let taken = try quota.taking(from: fullest, at: now)
            state.quotas.insert(taken, for: key)
            guard state.rows < Self.rowLimit else { return }
            let unstored = quota.current(state.uses[instance.id]?.quotaUses[limits.guardName], at: now.unixSeconds)
            state.uses[instance.id, default: RecentUse(appID: instance.enrolment.appID, at: now)]
                .quotaUses[limits.guardName] = QuotaWindow(startedAt: taken.startedAt, used: (unstored?.used ?? 0) + 1)
        }
    }

    func takeAll() -> [InstanceID: RecentUse] {
        state.withLock { state in
            defer { state.uses = [:] }
            state.rows = 0
            return state.uses
        }
    }
}
