package import Foundation
package import HallmarkCrypto
import HallmarkWire

/// What token-level checks read in place of the store. It stays empty unless a ``ChangeLogFollower`` runs.
///
/// A cached row has no keys, and may have old counters and dates, so no other request may use it.
package final class InstanceCache: InstanceReader {
    /// Why memory may be used.
    enum Basis { case lease, outageGrace }

    struct State {
        var rows: LeasedRows<Instance>
        var revocations = KnownRevocations()
        /// Whether the latest read of the log failed or is overdue. A lease also ends if this process was only paused.
        var isLogUnreadable = false
        fileprivate var checksInGrace = 0
        /// Cached rows share the storage of these strings.
        fileprivate var appIDs = Set<String>()
    }

    private enum Lookup {
        case hit(Instance)
        case miss(LeasedRows<Instance>.Ticket)
        case missInOutage
    }

    let state: Locked<State>
    let outageGrace: TimeInterval
    let uptime: @Sendable () -> TimeInterval
    private let store: any InstanceReader
    private let config: ConfigCache

    package init(
        store: any InstanceReader, config: ConfigCache, outageGrace: TimeInterval, capacity: Int = 24_576,
        uptime: @escaping @Sendable () -> TimeInterval
    ) {
        self.store = store
        self.config = config
        self.outageGrace = outageGrace
        self.uptime = uptime
        state = Locked(State(rows: LeasedRows(capacity: capacity)))
    }

    /// How many checks have relied on `outage_grace`.
    package var checksInGrace: Int { state.withLock { $0.checksInGrace } }

    /// During an outage's grace this never waits for the store: it throws for a row that it does not hold.
    package func instance(_ id: InstanceID) async throws -> Instance? {
        switch lookUp(id) {
        case .hit(let instance):
            return instance
        case .missInOutage:
            throw StoreError("the database does not answer")
        case .miss(let ticket):
            guard let instance = try await store.instance(id) else { return nil }
            state.withLock { state in
                let appID = state.appIDs.insert(instance.enrolment.appID).memberAfterInsert
                state.rows.insert(instance.withoutKeys(appID: appID), for: instance.id, readWith: ticket)
            }
            return instance
        }
    }

    package func tombstone(_ id: InstanceID) async throws -> Tombstone? { try await store.tombstone(id) }

    /// The snapshot for a token-level check. Nil if the store must be asked.
    func rememberedConfig() -> (snapshot: ConfigSnapshot, basis: Basis)? {
        let now = uptime()
        // The follower refreshes the snapshot before it renews the lease, so the lease is read first.
        guard let basis = state.withLock({ currentBasis(of: $0, at: now) }) else { return nil }
        return (config.lastKnown, basis)
    }

    /// Takes the place of a read that has failed. It throws `failure` unless the grace allows the check to go on, and
    /// then returns the row if it has one.
    func instanceInOutage(_ id: InstanceID, issuedAt: Int64, after failure: StoreError) throws -> Instance? {
        let now = uptime()
        return try state.withLock { state in
            // This holds with no grace too, because a guard may let `unavailable` through, but never `revoked`.
            if state.rows[id]?.revokedAt != nil { throw Problem.revoked }
            guard hasGrace(state, at: now) else { throw failure }
            try state.revocations.requireNone(for: id, issuedAt: issuedAt)
            return state.rows[id]
        }
    }

    /// The same, for a token that has no instance.
    func requireGrace(after failure: StoreError) throws {
        let now = uptime()
        guard state.withLock({ hasGrace($0, at: now) }) else { throw failure }
    }

    func countCheckInGrace() { state.withLock { $0.checksInGrace += 1 } }

    /// Lets this replica's own change count at once, before the log reports it.
    func evict(_ id: InstanceID) { state.withLock { $0.rows.evict(id) } }

    /// The log omits refusals. Without this, each repeat of one would look new, and be stored again.
    func note(_ refusal: RecordedRefusal, of id: InstanceID) {
        state.withLock { state in
            guard var instance = state.rows[id] else { return }
            instance.lastRefusal = refusal
            state.rows.insert(instance, for: id, readWith: state.rows.ticket)
        }
    }

    private func lookUp(_ id: InstanceID) -> Lookup {
        let now = uptime()
        return state.withLock { state in
            guard let basis = currentBasis(of: state, at: now) else { return .miss(state.rows.ticket) }
            if let instance = state.rows[id] { return .hit(instance) }
            return basis == .lease ? .miss(state.rows.ticket) : .missInOutage
        }
    }

    private func currentBasis(of state: State, at now: TimeInterval) -> Basis? {
        if state.rows.hasLease(at: now) { return .lease }
        guard state.isLogUnreadable else { return nil }
        return hasGrace(state, at: now) ? .outageGrace : nil
    }

    private func hasGrace(_ state: State, at now: TimeInterval) -> Bool {
        now - state.revocations.completeAt < CacheLease.duration + outageGrace
    }
}
