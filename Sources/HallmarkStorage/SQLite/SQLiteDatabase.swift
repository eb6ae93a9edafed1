import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// One SQLite file. Writes and scans run on queues of their own, so that neither delays a lookup by key.
final class SQLiteDatabase: Database {
    let writer: Locked<SQLiteConnection>
    let committer: GroupCommitter<SharedWrite, SharedWrite.Outcome>
    /// A lookup by key takes microseconds, so it runs on its caller's thread.
    private let lookups: [Locked<SQLiteConnection>]
    private let scanners: WorkerPool<Scanner>
    private let writeQueue = DispatchQueue(label: "hallmark.sqlite.writer")

    private static let lookupCount = 4
    private static let scannerCount = 2

    /// Makes or migrates the file. `onCommit` learns how many writes shared each commit.
    init(path: String, onCommit: @escaping @Sendable (Int) -> Void = { _ in }) throws {
        let connection = try SQLiteConnection(path: path)
        try SQLiteSchema.requireKnown(connection)
        try Self.switchToWriteAheadLog(connection)
        // FULL syncs the log at each commit. On Apple's systems only `fullfsync` reaches the disk.
        try connection.execute(script: "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        // Writes wait for checkpoints. A tenth as many would save a tenth of the CPU, but make p99 four times longer.
        try connection.execute(script: "PRAGMA wal_autocheckpoint = 1000")
        // 8 MB holds the upper B-tree levels of a million rows.
        try connection.execute(script: "PRAGMA cache_size = -8000")
        // Debian's build does this by default, and Apple's does not.
        try connection.execute(script: "PRAGMA secure_delete = ON")
        try SQLiteSchema.migrate(connection)
        let writer = Locked(connection)
        self.writer = writer
        lookups = try (0..<Self.lookupCount).map { _ in try Self.makeReader(of: path) }
        scanners = WorkerPool(
            try (0..<Self.scannerCount).map { _ in Scanner(connection: try Self.makeReader(of: path)) },
            overload: StoreError("too many requests are waiting for the database"))
        committer = GroupCommitter(on: writeQueue) { batch in
            let outcomes = try writer.withLock { connection in
                try connection.transaction { try connection.perform(batch) }
            }
            onCommit(batch.count)
            return outcomes
        }
    }

    func read<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value {
        try await scanners.runWithinDeadline { try $0.connection.withLock { try body($0) } }
    }

    func lookUp<Value: Sendable>(_ body: (any SQLConnection) throws -> Value) throws -> Value {
        // The writer is free only between transactions, and has the pages in its cache.
        if let value = try writer.withLockIfFree({ try body($0) }) { return value }
        for connection in lookups {
            if let value = try connection.withLockIfFree({ try body($0) }) { return value }
        }
        return try lookups[0].withLock { try body($0) }
    }

    func write<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value {
        try await onWriter { connection in try connection.transaction { try body(connection) } }
    }

    func submit(_ write: SharedWrite) async throws -> SharedWrite.Outcome { try await committer.submit(write) }

    /// `secure_delete` has overwritten the rows, but the write-ahead log still has the pages as they were.
    func purgeDeleted() async throws {
        // Writes wait while this waits for readers, so it tries often and never waits long.
        for _ in 0..<50 {
            if try await onWriter({ try $0.truncateLog() }) { return }
            try await Task.sleep(for: .milliseconds(100))
        }
        throw StoreError("another process is reading the file, such as a backup, so its log cannot be emptied")
    }

    func close() async {
        for connection in lookups + scanners.members.map(\.connection) { connection.withLock { $0.close() } }
        while committer.waitingCount > 0 { try? await onWriter { _ in } }
        try? await onWriter { $0.close() }
    }

    private func onWriter<Value: Sendable>(_ body: @escaping @Sendable (SQLiteConnection) throws -> Value) async throws
        -> Value
    {
        try await DatabaseDeadline.wait { caller in
            writeQueue.async {
                guard caller.isWaiting else { return }
                caller.resume(with: Result { try self.writer.withLock { try body($0) } })
            }
        }
    }

    private static func makeReader(of path: String) throws -> Locked<SQLiteConnection> {
        let connection = try SQLiteConnection(path: path)
        // Each commit empties a reader's cache, so a large one would only take memory.
        try connection.execute(script: "PRAGMA cache_size = -256")
        return Locked(connection)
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

private struct Scanner: Worker {
    let queue = DispatchQueue(label: "hallmark.sqlite.scanner")
    let connection: Locked<SQLiteConnection>
}
