package import Foundation
import HallmarkCrypto
import HallmarkWire

/// Makes one operator's changes. Each change is recorded in the audit trail, with the operator's key and the time.
package struct AdminSession: Sendable {
    package let caller: Caller
    package let store: any AdminStore
    package let config: ConfigCache
    package let clock: @Sendable () -> Date
    private let cache: InstanceCache
    private let sleep: @Sendable (TimeInterval) async throws -> Void
    private let events: any EventSink
    private let requestID: String?

    /// The most items that one page of any list holds.
    package static let pageLimit = 1000
    /// A transaction holds this many instances' locks, so it must be short.
    private static let batch = 50

    package init(
        caller: Caller, requestID: String?, store: any AdminStore, config: ConfigCache, cache: InstanceCache,
        events: any EventSink, clock: @escaping @Sendable () -> Date,
        sleep: @escaping @Sendable (TimeInterval) async throws -> Void
    ) {
        self.caller = caller
        self.requestID = requestID
        self.store = store
        self.config = config
        self.cache = cache
        self.sleep = sleep
        self.events = events
        self.clock = clock
    }

    /// Invalidates every challenge and proof so far, because a restored database may not know that they were used.
    package func declareRestored() async throws {
        let generation = max(Int(clock().unixSeconds), config.lastKnown.keyring.generation + 1)
        try await apply(.startGeneration(generation), as: "restore database", to: "generation \(generation)")
    }

    /// Returns once every replica has seen all that was committed before the call, or has lost its lease. Call it before
    /// answering a revocation or a deletion, even a repeated one, whose first caller may still be waiting.
    package func waitForReplicas() async throws { try await sleep(CacheLease.wait) }

    /// Returns false if the change's condition does not hold.
    @discardableResult
    package func apply(_ change: AdminChange, as action: String, to subject: String, reason: String? = nil) async throws
        -> Bool
    {
        let entry = AuditEntry(time: clock(), actor: caller.label, action: action, subject: subject, reason: reason)
        return try await apply([(change, entry)]) == [true]
    }

    /// Gives each instance an entry of its own in the audit trail. Returns the instances that changed.
    func apply(_ make: (InstanceID) -> AdminChange, toEach ids: [InstanceID], as action: String, reason: String?)
        async throws -> [InstanceID]
    {
        var changed: [InstanceID] = []
        for start in stride(from: 0, to: ids.count, by: Self.batch) {
            let batch = ids[start...].prefix(Self.batch)
            let changes = batch.map {
                (
                    make($0),
                    AuditEntry(time: clock(), actor: caller.label, action: action, subject: $0.keyHash, reason: reason)
                )
            }
            changed += zip(batch, try await apply(changes)).filter(\.1).map(\.0)
        }
        return changed
    }

    private func apply(_ changes: [(change: AdminChange, entry: AuditEntry)]) async throws -> [Bool] {
        var results: [Bool]?
        defer {
            for (index, item) in changes.enumerated() {
                let outcome: AdminOutcome = results.map { $0[index] ? .changed : .unchanged } ?? .unknown
                events.record(Event(.adminChange(item.entry, outcome), requestID: requestID))
            }
        }
        let made = try await store.apply(changes)
        results = made
        guard made.contains(true) else { return made }
        for id in changes.compactMap(\.change.instanceID) { cache.evict(id) }
        // The change is stored, so a failure here is not the caller's. The next request reloads again.
        do { try await config.reload(at: clock()) } catch {
            events.record(Event(.fault("Cannot read a change back: \(error)")))
        }
        return made
    }
}
