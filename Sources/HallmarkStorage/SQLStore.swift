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

    package func deployment() async throws -> Deployment? {
        try await database.lookUp { try $0.deploymentWithAccountKey() }
    }

    package func establish(_ proposed: Deployment) async throws -> Deployment {
        try await write { try $0.establish(proposed) }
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

    package func take(_ keys: [ImportedKey]) async throws -> [ImportedKey.Outcome] {
        try await write { try $0.take(keys) }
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

    package func revision() async throws -> Int { try await database.lookUp { try $0.revision() } }

    package func apply(_ changes: [(change: AdminChange, entry: AuditEntry)]) async throws -> [Bool] {
        try await write { try $0.apply(changes) }
    }

    package func purgeDeleted() async throws { try await database.purgeDeleted() }

    package func banTime(ofAccount hash: Data) async throws -> Date? {
        try await database.lookUp { try $0.banTime(ofAccount: hash) }
    }

    package func auditTrail(matching filter: AuditFilter, before: Int, limit: Int) async throws -> [AuditEntry] {
        try await database.read { try $0.auditTrail(matching: filter, before: before, limit: limit) }
    }

    package func policyHistory(before: Int, limit: Int) async throws -> [PolicyRecord] {
        try await database.lookUp { try $0.policyHistory(before: before, limit: limit) }
    }

    package func policySource(version: Int) async throws -> String? {
        try await database.lookUp { try $0.policySource(version: version) }
    }

    package func hasPolicy(source: String) async throws -> Bool {
        try await database.read { try $0.hasPolicy(source: source) }
    }

    package func accessKeys() async throws -> [AccessKey] { try await database.lookUp { try $0.accessKeys() } }

    package func instances(after id: Data, account: String?, limit: Int) async throws -> [Instance] {
        try await database.read { try $0.instances(after: id, account: account, limit: limit) }
    }

    package func tombstone(after id: Data) async throws -> (id: InstanceID, tombstone: Tombstone)? {
        try await database.read { try $0.tombstone(after: id) }
    }

    package func take(_ lease: Lease, as holder: String, from now: Date, until end: Date) async throws -> Bool {
        try await write { try $0.take(lease, as: holder, from: now, until: end) }
    }

    package func release(_ lease: Lease, as holder: String) async throws {
        try await write { try $0.release(lease, as: holder) }
    }

    package func statusListRecord() async throws -> StatusListRecord? {
        try await database.lookUp { try $0.statusListRecord() }
    }

    package func statusListJSON() async throws -> Data? { try await database.lookUp { try $0.statusListJSON() } }

    package func replaceStatusList(with json: Data, as record: StatusListRecord, at now: Date) async throws {
        try await write { try $0.replaceStatusList(with: json, as: record, at: now) }
    }

    package func takeStatusListLease(from now: Date, until end: Date) async throws -> Bool {
        try await write { try $0.takeLease(named: "status_list", as: "", from: now, until: end) }
    }

    package func record(_ heartbeat: Heartbeat, of replica: UUID, at now: Date, until end: Date) async throws {
        try await write { try $0.record(heartbeat, of: replica, at: now, until: end) }
    }

    package func removeHeartbeat(of replica: UUID) async throws {
        try await write { try $0.removeHeartbeat(of: replica) }
    }

    package func heartbeats(at now: Date) async throws -> [Heartbeat] {
        try await database.read { try $0.heartbeats(at: now) }
    }

    package func olderReplicas() async throws -> [String] { try await database.read { try $0.olderReplicas() } }

    package func takeDueReceipts(limit: Int, at now: Date, until end: Date) async throws -> [DueReceipt] {
        guard try await database.read({ try $0.mayHaveDueReceipts(at: now) }) else { return [] }
        return try await write { try $0.takeDueReceipts(limit: limit, at: now, until: end) }
    }

    package func pauseReceipts(until time: Date) async throws {
        try await write { try $0.pauseReceipts(until: time) }
    }

    package func finish(_ results: [ReceiptResult], at now: Date) async throws {
        try await write { try $0.finish(results, at: now) }
    }

    package func add(_ counts: [Statistic: Int], at time: Date) async throws {
        try await write { try $0.add(counts, at: time) }
    }

    package func deleteOldStatistics(at time: Date) async throws {
        try await write { try $0.deleteOldStatistics(at: time) }
    }

    package func statistics(over range: StatisticsRange, at time: Date) async throws -> [(
        start: Date, statistic: Statistic, count: Int
    )] {
        try await database.read { try $0.statistics(over: range, at: time) }
    }

    package func riskMetrics(amongFirst limit: Int, since time: Date) async throws -> RiskSample {
        try await database.read { try $0.riskMetrics(amongFirst: limit, since: time) }
    }
}
