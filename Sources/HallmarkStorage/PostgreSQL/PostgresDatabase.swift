import Foundation
import HallmarkCore
import HallmarkWire

/// One PostgreSQL database, through a few connections. libpq blocks, so each has a queue of its own.
final class PostgresDatabase: Database {
    private let readers: WorkerPool<ConnectionWorker>
    private let scanners: WorkerPool<ConnectionWorker>
    private let writers: WorkerPool<ConnectionWorker>
    private let committing: ConnectionWorker
    private let committer: GroupCommitter<SharedWrite, SharedWrite.Outcome>

    private static let overload = StoreError("too many requests are waiting for the database")

    /// Makes or migrates the schema. `onCommit` learns how many writes shared each commit.
    init(url: PostgresURL, onCommit: @escaping @Sendable (Int) -> Void = { _ in }) throws {
        try PostgresSchema.migrate(PostgresConnection(url: url))
        let detector = FailoverDetector()
        func makeWorker() -> ConnectionWorker { ConnectionWorker(url: url, detector: detector) }
        readers = WorkerPool((0..<4).map { _ in makeWorker() }, overload: Self.overload)
        scanners = WorkerPool([makeWorker()], overload: Self.overload)
        writers = WorkerPool([makeWorker()], overload: Self.overload)
        let committing = makeWorker()
        self.committing = committing
        committer = GroupCommitter(on: committing.queue) { batch in
            let outcomes = try committing.transaction(recordingPrimary: false) { try $0.perform(batch) }
            onCommit(batch.count)
            return outcomes
        }
    }

    func read<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value {
        try await scanners.runWithinDeadline { try $0.use(body) }
    }

    func lookUp<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value
    {
        try await readers.runWithinDeadline { try $0.use(body) }
    }

    func write<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value {
        try await writers.runWithinDeadline { try $0.transaction(recordingPrimary: true, body) }
    }

    func submit(_ write: SharedWrite) async throws -> SharedWrite.Outcome { try await committer.submit(write) }

    /// The server's own vacuum, log and backups decide when the bytes go.
    func purgeDeleted() {}

    func close() async {
        while committer.waitingCount > 0 { await committing.drain() }
        for worker in readers.members + scanners.members + writers.members + [committing] { await worker.close() }
    }
}

/// A connection that is made when it is needed, and made again when it has died.
private final class ConnectionWorker: Worker {
    private struct State {
        var connection: PostgresConnection?
        var lastFailure: (error: any Error, at: ContinuousClock.Instant)?
        var isClosed = false
    }

    let queue = DispatchQueue(label: "hallmark.postgresql")
    private let url: PostgresURL
    private let detector: FailoverDetector
    private let state = Locked(State())
    private let lockNumber = Int.random(in: 0...Int(Int32.max))

    /// After a failure to connect, calls fail at once for this long. Otherwise the waiting requests would time out
    /// one after another.
    private static let reconnectDelay = Duration.milliseconds(250)

    init(url: PostgresURL, detector: FailoverDetector) {
        self.url = url
        self.detector = detector
    }

    /// Call it on `queue`.
    func use<Value>(_ body: (PostgresConnection) throws -> Value) throws -> Value {
        try state.withLock { state in
            guard !state.isClosed else { throw StoreError("the database is closed") }
            if let connection = state.connection, connection.isAlive { return try body(connection) }
            if let (error, time) = state.lastFailure, .now - time < Self.reconnectDelay { throw error }
            state.connection = nil
            let connection: PostgresConnection
            do {
                connection = try PostgresConnection(url: url)
                try detector.check(connection)
            } catch {
                state.lastFailure = (error, .now)
                throw error
            }
            state.connection = connection
            return try body(connection)
        }
    }

    /// A commit that waits for a missing standby keeps its server process after we disconnect. The lock makes this
    /// worker's later transactions wait for that one and time out, so that they cannot use up the server's connections.
    func transaction<Value>(recordingPrimary: Bool, _ body: (PostgresConnection) throws -> Value) throws -> Value {
        try use { connection in
            try detector.transaction(on: connection, recordingPrimary: recordingPrimary) {
                try connection.send("SELECT pg_advisory_xact_lock(1215132268, ?::int)", [lockNumber])
                return try body(connection)
            }
        }
    }

    func drain() async { await withCheckedContinuation { caller in queue.async { caller.resume() } } }

    func close() async {
        await drain()
        state.withLock { state in
            state.connection = nil
            state.isClosed = true
        }
    }
}
