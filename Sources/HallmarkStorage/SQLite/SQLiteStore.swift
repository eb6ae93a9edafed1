package import Foundation
package import HallmarkCore
package import HallmarkCrypto
import HallmarkWire

/// The store in one SQLite file. One connection writes, on a queue of its own, while another reads.
package final class SQLiteStore: Store {
    let writer: Locked<SQLiteConnection>
    private let reader: Locked<SQLiteConnection>
    private let writeQueue = DispatchQueue(label: "hallmark.sqlite.writer")
    private let hasFailedToCommit: Locked<Bool>
    let admissions: GroupCommitter<Admission, Admission.Outcome>

    /// Makes or migrates the file. `onCommit` learns how many admissions shared each commit.
    package init(path: String, onCommit: @escaping @Sendable (Int) -> Void = { _ in }) throws {
        let connection = try SQLiteConnection(path: path)
        try SQLiteSchema.requireKnown(connection)
        try Self.switchToWriteAheadLog(connection)
        // FULL syncs the log at each commit. On Apple's systems only `fullfsync` reaches the disk.
        try connection.execute(
            script: "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 10000")
        try SQLiteSchema.migrate(connection)
        let writer = Locked(connection)
        self.writer = writer
        let hasFailedToCommit = Locked(false)
        self.hasFailedToCommit = hasFailedToCommit
        reader = Locked(try SQLiteConnection(path: path))
        admissions = GroupCommitter(on: writeQueue) { batch in
            let outcomes = Result {
                try writer.withLock { connection in try connection.transaction { try batch.map(connection.admit) } }
            }
            hasFailedToCommit.withLock { $0 = (try? outcomes.get()) == nil }
            let committed = try outcomes.get()
            onCommit(batch.count)
            return committed
        }
    }

    package func establish(_ proposed: Deployment) async throws -> Deployment {
        try await write { connection in try connection.transaction { try connection.establish(proposed) } }
    }

    package func instance(_ id: InstanceID) throws -> Instance? { try reader.withLock { try $0.instance(id) } }

    package func admit(_ admission: Admission) async throws -> Admission.Outcome {
        try await admissions.submit(admission)
    }

    package func forgetChallenges(issuedBefore time: Date, limit: Int) async throws -> Int {
        try await write { try $0.forgetChallenges(issuedBefore: time, limit: limit) }
    }

    /// It writes only after a commit has failed, to learn whether that has passed.
    package func ping() async throws {
        try reader.withLock { _ = try $0.run("SELECT 1 FROM deployment") }
        guard hasFailedToCommit.withLock({ $0 }) else { return }
        try await write { _ = try $0.run("UPDATE deployment SET test_root = test_root") }
        hasFailedToCommit.withLock { $0 = false }
    }

    package func close() async {
        reader.withLock { $0.close() }
        while admissions.waitingCount > 0 { try? await write { _ in } }
        try? await write { $0.close() }
    }

    private func write<Value: Sendable>(_ body: @escaping @Sendable (SQLiteConnection) throws -> Value) async throws
        -> Value
    {
        try await withCheckedThrowingContinuation { caller in
            writeQueue.async { caller.resume(with: Result { try self.writer.withLock { try body($0) } }) }
        }
    }

    /// SQLite does not wait for the lock that this needs, so two processes that make the file together must retry.
    private static func switchToWriteAheadLog(_ connection: SQLiteConnection) throws {
        for _ in 0..<50 {
            if (try? connection.execute(script: "PRAGMA journal_mode = WAL")) != nil { return }
            Thread.sleep(forTimeInterval: 0.01)
        }
        try connection.execute(script: "PRAGMA journal_mode = WAL")
    }
}
