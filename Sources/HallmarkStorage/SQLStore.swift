package import Foundation
package import HallmarkCore
package import HallmarkCrypto
import HallmarkWire

/// The store, on any engine.
package final class SQLStore: Store {
    let database: any Database
    private let hasFailedToCommit = Locked(false)

    init(_ database: any Database) { self.database = database }

    /// Makes or migrates an SQLite file.
    package convenience init(path: String, onCommit: @escaping @Sendable (Int) -> Void = { _ in }) throws {
        try self.init(SQLiteDatabase(path: path, onCommit: onCommit))
    }

    /// Makes or migrates the schema of a PostgreSQL database.
    package convenience init(url: PostgresURL, onCommit: @escaping @Sendable (Int) -> Void = { _ in }) throws {
        try self.init(PostgresDatabase(url: url, onCommit: onCommit))
    }

    package func instance(_ id: InstanceID) async throws -> Instance? {
        try await database.lookUp { try $0.instance(id) }
    }

    package func tombstone(_ id: InstanceID) async throws -> Tombstone? {
        try await database.lookUp { try $0.tombstone(id) }
    }

    package func changes(after position: LogPosition?, limit: Int) async throws -> ChangeBatch {
        try await database.lookUp { try $0.changes(after: position, limit: limit) }
    }

    package func revocations(after position: LogPosition, since time: Date, limit: Int) async throws -> RevocationBatch
    {
        try await database.lookUp { try $0.revocations(after: position, since: time, limit: limit) }
    }

    package func admit(_ admission: AdmissionWrite) async throws -> AdmissionWrite.Outcome {
        guard case .admission(let outcome) = try await submit(.admit(admission)) else {
            throw StoreError("an admission got another write's outcome")
        }
        return outcome
    }

    package func spend(_ digest: Data, until time: Date, generation: Int?) async throws -> Bool {
        if case .changed(true) = try await submit(.spend(digest, until: time, generation: generation)) {
            true
        } else {
            false
        }
    }

    package func sharedTime() async throws -> SharedTime? { try await database.read { try $0.sharedTime() } }

    package func advanceSharedTime(now: Date, estimate: Date) async throws -> SharedTime {
        try await write { try $0.advanceSharedTime(now: now, estimate: estimate) }
    }

    package func spendCounters(upTo counter: UInt32, ofRevoked id: InstanceID) async throws {
        try await write { connection in
            try connection.lock([Lock(id.bytes)])
            try connection.send(
                "UPDATE instances SET highest_counter = ?, seen_below = -1 WHERE id = ? AND highest_counter < ?",
                [counter, id, counter])
        }
    }

    package func note(_ refusal: RecordedRefusal, of id: InstanceID) async throws {
        _ = try await submit(.note(refusal, of: id))
    }

    package func deleteExpired(_ kind: ExpiringRecord, before time: Date, limit: Int) async throws -> Int {
        try await write { try $0.deleteExpired(kind, before: time, limit: limit) }
    }

    package func deleteInstances(idleSince time: Date, among count: Int, after id: Data, at now: Date) async throws -> (
        deleted: Int, last: Data?
    ) {
        let examined = try await database.read { try $0.idleness(since: time, among: count, after: id) }
        let idle = examined.filter(\.isIdle).map(\.id)
        let last = examined.count < count ? nil : examined.last?.id.bytes
        var deleted = 0
        for start in stride(from: 0, to: idle.count, by: 50) {
            deleted += try await write { connection in
                let batch = idle[start...].prefix(50)
                try connection.lock(batch.map { Lock($0.bytes) })
                let gone = try batch.filter { try connection.deleteWithTombstone($0, ifIdleSince: time, at: now) }
                // An idle instance's tokens expired long ago, so these entries are not listed as revocations.
                try connection.logChanges(to: gone, at: now)
                return gone.count
            }
        }
        return (deleted, last)
    }

    /// After a commit has failed, this also makes a test write, to learn whether commits work again.
    package func ping() async throws {
        // This reads no instance, but it waits like any request if their table is locked.
        try await database.lookUp { _ = try $0.run("SELECT 1 FROM deployment, instances LIMIT 0", []) }
        guard hasFailedToCommit.withLock({ $0 }) else { return }
        _ = try await database.submit(.spend(randomBytes(32), until: Date(unixSeconds: 0), generation: nil))
        hasFailedToCommit.withLock { $0 = false }
    }

    private func submit(_ write: SharedWrite) async throws -> SharedWrite.Outcome {
        let outcome = try await recordingFailure { try await database.submit(write) }
        if case .beyondReplayHorizon = outcome { throw StoreError.clockIsBehind }
        if case .otherGeneration = outcome { throw StoreError.restoredMeanwhile }
        return outcome
    }

    func write<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws
        -> Value
    {
        try await recordingFailure { try await database.write(body) }
    }

    private func recordingFailure<Value>(of commit: () async throws -> Value) async throws -> Value {
        do { return try await commit() } catch {
            hasFailedToCommit.withLock { $0 = true }
            throw error
        }
    }

    package func close() async { await database.close() }

}
