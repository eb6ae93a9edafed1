package import Foundation
import HallmarkWire

/// Deletes expired records and idle instances, in batches short enough not to delay admissions.
package struct Sweeper: Sendable {
    private let store: any MaintenanceStore & StatisticsStore
    private let clock: SharedClock
    /// An instance that has made no assertion for this many days is deleted. 0 means never.
    private let idleDays: Int
    private let activityDays: Int
    /// Each replica starts at a random ID, so replicas need no coordination.
    private var lastExamined: Data

    /// A record is kept this long after it expires, so that replicas whose clocks differ a little all still find it.
    private static let margin: TimeInterval = 3600
    private static let batch = 1000
    /// An index on the last assertion's time would slow every assertion, so each cleanup scans this many batches
    /// instead.
    private static let instanceBatches = 20

    package init(
        store: any MaintenanceStore & StatisticsStore, clock: SharedClock, idleDays: Int, activityDays: Int,
        startingAt id: Data
    ) {
        self.store = store
        self.clock = clock
        self.idleDays = idleDays
        self.activityDays = activityDays
        lastExamined = id
    }

    /// Returns how many idle instances it deleted.
    @discardableResult
    package mutating func sweep() async throws -> Int {
        try await clock.synchronize()
        let now = clock.earliest
        try await deleteAll(.spentChallenges, before: now - Self.margin)
        try await deleteAll(.spentDigests, before: now - Self.margin)
        try await deleteAll(.tombstones, before: now - Self.margin - AdmissionRules.longestAttestationWindow)
        try await deleteAll(.changes, before: now - Revocation.lifetime)
        try await deleteAll(.activity, before: now - Double(activityDays) * 86_400)
        try await deleteAll(.timeline, before: now - Double(activityDays) * 86_400)
        try await deleteAll(.statusEntries, before: now - Self.margin)
        try await store.deleteOldStatistics(at: now)
        return try await deleteIdleInstances(at: now)
    }

    private func deleteAll(_ records: ExpiringRecord, before cutoff: Date) async throws {
        while !Task.isCancelled {
            let count = try await store.deleteExpired(records, before: cutoff, limit: Self.batch)
            if count < Self.batch { return }
        }
    }

    private mutating func deleteIdleInstances(at now: Date) async throws -> Int {
        guard idleDays > 0 else { return 0 }
        let idleSince = now - Double(idleDays) * 86_400
        var deleted = 0
        for _ in 0..<Self.instanceBatches where !Task.isCancelled {
            let swept = try await store.deleteInstances(
                idleSince: idleSince, among: Self.batch, after: lastExamined, at: clock.latest)
            deleted += swept.deleted
            lastExamined = swept.last ?? Data()
            if swept.last == nil { break }
        }
        return deleted
    }
}
