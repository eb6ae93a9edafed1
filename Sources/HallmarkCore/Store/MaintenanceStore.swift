package import Foundation

/// What background jobs need in order to keep the store small and to watch its health.
package protocol MaintenanceStore: Sendable {
    /// The stored value. Before one is stored, this is the time of the latest write that the database shows.
    func sharedTime() async throws -> SharedTime?

    /// Applies ``SharedTime/advanced(now:estimate:)``, and returns the result.
    func advanceSharedTime(now: Date, estimate: Date) async throws -> SharedTime

    /// Deletes at most `limit` records whose time is before `time`, and returns how many it deleted.
    func deleteExpired(_ records: ExpiringRecord, before time: Date, limit: Int) async throws -> Int

    /// Reads the next `count` instances after `id`, and replaces each idle one with a tombstone. `last` is nil once
    /// there are no more.
    func deleteInstances(idleSince time: Date, among count: Int, after id: Data, at now: Date) async throws -> (
        deleted: Int, last: Data?
    )

    /// Throws if the store cannot be read, or if a write has failed and writing still fails.
    func ping() async throws

    /// Finishes the work that it has accepted. Later calls throw.
    func close() async
}

/// The records that are kept only for a while.
package enum ExpiringRecord: Sendable, CaseIterable {
    /// Their time is when the challenge was issued.
    case spentChallenges
    /// Their time is the one until which they had to be remembered as used.
    case spentDigests
    /// Their time is when the instance was deleted. A revoked instance's tombstone is never deleted.
    case tombstones
    /// The entries of the ``ChangeLog``. Their time is when they were made.
    case changes
    /// Their time is the start of their hour.
    case activity
    case timeline
    /// Their time is when their list expires.
    case statusEntries
}
