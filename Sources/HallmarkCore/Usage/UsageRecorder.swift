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
    private static let rowLimit = 70_000
    /// Quiet instances wait only while they leave room for new rows.
    private static let waitingRowLimit = 20_000
    private static let quietInstancesInRun = 1000
    private static let longestWait: Int64 = 30

    private let state = Locked(State())

    package init() {}

    /// How many requests went uncounted, because a write failed or too many counts were waiting.
    package var dropped: Int { state.withLock { $0.dropped } }

    func record(_ decision: DecisionEvent, of id: InstanceID, appID: String, at now: Date) {
        let count = ActivityCount(
            hour: now.unixSeconds / 3600 * 3600, guardName: decision.guardUse?.name ?? "", outcome: decision.outcome,
            network: Network(subscriber: decision.source.subscriber), requests: 1)
        let isCounted = changeUse(of: id, appID: appID, at: now) { use in
            use.add(count)
            if decision.isNewKey { use.isNewKey = true }
            guard decision.isGrant else { return }
            use.add(grant: TimelineEntry(time: now, event: decision.operation.name, address: decision.source.address))
        }
        if !isCounted { state.withLock { $0.dropped += 1 } }
    }

    /// Counts a token-level request toward its guard's quota, or throws if that is used up.
    func takeQuota(under limits: GuardLimits, for instance: Instance, at now: Date) throws {
        guard let quota = limits.quota else { return }
        let key = QuotaKey(id: instance.id, guardName: limits.guardName)
        let stored = quota.current(instance.state.usage.quotas[limits.guardName], at: now.unixSeconds)
        let taken = try state.withLock { state in
            let own = quota.current(state.quotas[key], at: now.unixSeconds)
            let taken = try quota.taking(from: own?.used ?? 0 >= stored?.used ?? 0 ? own : stored, at: now)
            state.quotas.insert(taken, for: key)
            return taken
        }
        changeUse(of: instance.id, appID: instance.enrolment.appID, at: now) { use in
            use.addUse(of: quota, atGuard: limits.guardName, inPeriodFrom: taken.startedAt, at: now.unixSeconds)
        }
    }

    /// Removes and returns the counts to store now, in the order of their IDs.
    ///
    /// Storing an instance's counts costs about as much as a check. So under load, an instance that is far from its
    /// limits waits, and several of its requests share one write.
    func takeDue(at now: Date) -> [(id: InstanceID, use: RecentUse)] {
        let waiting = state.withLock { state in
            state.uses.map { (id: $0.key, since: $0.value.startedAt, rows: $0.value.rows, isBusy: $0.value.isBusy) }
        }
        let quiet = waiting.filter { !$0.isBusy }.sorted { $0.since < $1.since }
        var due = waiting.filter(\.isBusy).map(\.id)
        var rowsLeft = quiet.reduce(0) { $0 + $1.rows }
        for (place, use) in quiet.enumerated() {
            let isOverdue = abs(now.unixSeconds - use.since) >= Self.longestWait
            guard place < Self.quietInstancesInRun || isOverdue || rowsLeft > Self.waitingRowLimit else { continue }
            due.append(use.id)
            rowsLeft -= use.rows
        }
        return take(due)
    }

    func takeAll() -> [(id: InstanceID, use: RecentUse)] { take(state.withLock { Array($0.uses.keys) }) }

    func countAsDropped(_ uses: [RecentUse]) {
        state.withLock { $0.dropped += uses.reduce(0) { $0 + $1.requests } }
    }

    private func take(_ ids: [InstanceID]) -> [(id: InstanceID, use: RecentUse)] {
        let sorted = ids.sorted()
        return state.withLock { state in
            let taken = sorted.compactMap { id in state.uses.removeValue(forKey: id).map { (id: id, use: $0) } }
            state.rows -= taken.reduce(0) { $0 + $1.use.rows }
            return taken
        }
    }

    /// Returns false if too many rows are waiting.
    @discardableResult
    private func changeUse(of id: InstanceID, appID: String, at now: Date, _ change: (inout RecentUse) -> Void) -> Bool
    {
        func addedRows(to use: inout RecentUse) -> Int {
            let before = use.rows
            change(&use)
            return use.rows - before
        }
        return state.withLock { state in
            guard state.rows < Self.rowLimit else { return false }
            state.rows += addedRows(to: &state.uses[id, default: RecentUse(appID: appID, at: now)])
            return true
        }
    }
}
