import CHallmarkPostgreSQL
import Foundation
import HallmarkCore
import HallmarkWire

/// A connection in libpq's pipeline mode. Statements are queued, and sent together when a caller needs a result.
///
/// Any failure closes it. That rolls its transaction back and frees its locks, with no state left to reason about.
final class PostgresConnection: SQLConnection {
    private var handle: OpaquePointer?
    /// Holds at most one entry for each statement in the program.
    private var statementNames: [SQL: String] = [:]
    private var pendingResults = 0
    private(set) var changes = 0

    /// The seconds that the server may stay silent. The server's own timeouts are shorter, so this detects a dead network.
    var silenceLimit: Int32 = 10

    /// Set by the ``FailoverDetector``. A server's timeline cannot change while it has a writable connection.
    var timeline: Int?

    /// Set when the server warns that a commit has not reached a synchronous standby.
    private var isCommitUnreplicated = false

    /// libpq can leave the end of a reply inside OpenSSL, where `poll` does not see it. So libpq is asked this often.
    private static let pollMilliseconds: Int32 = 10

    /// The timeouts free the locks of a replica that has died during a transaction. Commits wait for the disk, and
    /// warnings reach us, whatever the server's own settings say. The search path is narrowed to the schema that holds
    /// our tables, so that a schema which is later put ahead of it changes nothing.
    private static let sessionSettings: SQL = """
        SELECT set_config('statement_timeout', '8s', false), set_config('lock_timeout', '5s', false),
            set_config('idle_in_transaction_session_timeout', '10s', false),
            set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false),
            set_config('client_min_messages', 'warning', false),
            set_config('search_path', coalesce(
                (SELECT quote_ident(schemaname) FROM pg_tables
                    WHERE tablename = 'hallmark_schema' AND schemaname = ANY (current_schemas(false))
                    ORDER BY array_position(current_schemas(false), schemaname) LIMIT 1),
                current_setting('search_path')), false)
        """

    init(url: PostgresURL) throws {
        // The URL, in `dbname`, can override only the options before it. Connecting to a standby is refused, because
        // its reads could miss a revocation.
        let options = [
            ("connect_timeout", "3"), ("application_name", "hallmark"), ("keepalives_idle", "30"), ("dbname", url.text),
            ("client_encoding", "UTF8"), ("target_session_attrs", "read-write"),
        ]
        handle = withCStrings(options.map(\.0)) { names in
            withCStrings(options.map(\.1)) { PQconnectdbParams(names, $0, 1) }
        }
        try require(PQstatus(handle) == CONNECTION_OK)
        try require(PQsetnonblocking(handle, 1) == 0)
        try require(PQenterPipelineMode(handle) == 1)
        PQsetNoticeReceiver(handle, Self.receiveNotice, Unmanaged.passUnretained(self).toOpaque())
        try markWithSchema()
        try run(Self.sessionSettings, [])
    }

    deinit { PQfinish(handle) }

    /// If the wait for a standby is cancelled, COMMIT succeeds with only a warning. Its text is translated and its code is
    /// generic, so it is recognised by the function that raises it.
    nonisolated(unsafe) private static let receiveNotice: PQnoticeReceiver = { context, notice in
        guard let context else { return }
        guard field("R", of: notice) == "SyncRepWaitForLSN" else { return }
        Unmanaged<PostgresConnection>.fromOpaque(context).takeUnretainedValue().isCommitUnreplicated = true
    }

    /// An idle connection has nothing to read, unless the server is closing it.
    var isAlive: Bool {
        var socket = pollfd(fd: PQsocket(handle), events: Int16(POLLIN), revents: 0)
        return handle != nil && poll(&socket, 1, 0) == 0
    }

    @discardableResult
    func run(_ sql: SQL, _ values: [any SQLConvertible]) throws -> [Row] { try runEach(sql, [values])[0] }

    func runEach(_ sql: SQL, _ lists: [[any SQLConvertible]]) throws -> [[Row]] {
        guard !lists.isEmpty else { return [] }
        for values in lists { try send(sql, values) }
        return try awaitResults().suffix(lists.count)
    }

    func send(_ sql: SQL, _ values: [any SQLConvertible]) throws {
        let name = try prepared(sql)
        try withParameters(values) { PQsendQueryPrepared(handle, name, $0, $1, $2, $3, 1) }
    }

    /// For SQL that runs once. Its text must never include a value.
    func send(unprepared sql: String, _ values: [any SQLConvertible] = []) throws {
        try withParameters(values) { PQsendQueryParams(handle, Self.numbered(sql), $0, nil, $1, $2, $3, 1) }
    }

    func lock(_ locks: [Lock]) throws {
        // Locks map onto 4,096 numbers, so that no load can fill the server's lock table. The first argument spells
        // "Hmrk", and keeps them apart from other programs' locks. Every release must map them the same way.
        let unshared: [Lock: Int64] = [.administration: -1, .changeLog: 4096]
        let numbers = Set(locks.map { unshared[$0] ?? $0.number & 0xFFF }).sorted()
        try send(
            "SELECT pg_advisory_xact_lock(1215132267, number) FROM unnest(?::int[]) AS number",
            ["{\(numbers.map(String.init).joined(separator: ","))}"])
    }

    func transaction<Value>(_ body: () throws -> Value) throws -> Value {
        try transaction(endingWith: nil, body).value
    }

    /// Also returns the rows of `last`, which shares the commit's round trip.
    func transaction<Value>(endingWith last: SQL?, _ body: () throws -> Value) throws -> (value: Value, rows: [Row]) {
        do {
            // At this level each statement sees what was committed before it, so a read after a lock is current.
            try send(unprepared: "BEGIN ISOLATION LEVEL READ COMMITTED")
            let value = try body()
            if let last { try send(last, []) }
            try send(unprepared: "COMMIT")
            let results = try awaitResults()
            guard !isCommitUnreplicated else { throw failure("the commit did not reach a synchronous standby") }
            return (value, last == nil ? [] : results[results.count - 2])
        } catch {
            close()
            throw error
        }
    }

    /// Returns the rows of each statement sent since the last call.
    @discardableResult
    func awaitResults() throws -> [[Row]] {
        try require(PQpipelineSync(handle) == 1)
        var results: [[Row]] = []
        while true {
            try waitForResult()
            guard let result = PQgetResult(handle) else {
                // libpq also returns null after each statement's results.
                try require(PQstatus(handle) == CONNECTION_OK)
                continue
            }
            defer { PQclear(result) }
            let status = PQresultStatus(result)
            if status == PGRES_PIPELINE_SYNC { break }
            guard status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK else {
                throw failure(Self.cause(of: result))
            }
            changes = Int(String(cString: PQcmdTuples(result))) ?? 0
            results.append(
                (0..<PQntuples(result)).map { row in
                    Row((0..<PQnfields(result)).map { Self.value(in: result, row, $0) })
                })
        }
        defer { pendingResults = 0 }
        guard results.count == pendingResults else { throw failure("the server's answers do not match the statements") }
        return results
    }

    func close() {
        PQfinish(handle)
        handle = nil
    }

    private func waitForResult() throws {
        var lastActivity = ContinuousClock.now
        while true {
            let unsent = PQflush(handle)
            try require(unsent >= 0)
            if PQisBusy(handle) == 0 { return }
            var socket = pollfd(
                fd: PQsocket(handle), events: Int16(unsent == 1 ? POLLIN | POLLOUT : POLLIN), revents: 0)
            if poll(&socket, 1, Self.pollMilliseconds) > 0 {
                lastActivity = .now
            } else if lastActivity.duration(to: .now) >= .seconds(silenceLimit) {
                throw failure("the server has not answered for \(silenceLimit) seconds")
            }
            try require(PQconsumeInput(handle) == 1)
        }
    }

    /// The error's detail could hold a row's values, so only its message is kept.
    private static func cause(of result: OpaquePointer) -> String? {
        let duplicateOrMissingStatement = ["42P05", "26000"]
        guard !duplicateOrMissingStatement.contains(field("C", of: result) ?? "") else {
            return "the connection is shared with other clients. Put the pooler, such as PgBouncer, in session mode"
        }
        return field("M", of: result)
    }

    private static func field(_ code: Unicode.Scalar, of result: OpaquePointer?) -> String? {
        PQresultErrorField(result, Int32(code.value)).map { String(cString: $0) }
    }

    private func prepared(_ sql: SQL) throws -> String {
        if let name = statementNames[sql] { return name }
        let name = "s\(statementNames.count)"
        try require(PQsendPrepare(handle, name, Self.numbered(sql.description), 0, nil) == 1)
        pendingResults += 1
        statementNames[sql] = name
        return name
    }

    /// Blobs are sent in binary. Other values are sent as text, which the server converts to the type that it expects.
    private func withParameters(
        _ values: [any SQLConvertible], send: (Int32, [UnsafePointer<CChar>?], [Int32], [Int32]) -> Int32
    ) throws {
        var bytes: [UInt8] = []
        var starts: [Int?] = []
        var lengths: [Int32] = []
        var formats: [Int32] = []
        for value in values.map(\.sqlValue) {
            let start = bytes.count
            switch value {
            case .null: break
            case .integer(let number): bytes += String(number).utf8
            case .text(let text):
                guard !text.utf8.contains(0) else { throw failure("a text holds a zero byte") }
                bytes += text.utf8
            case .blob(let data): bytes += data
            }
            if case .blob = value { formats.append(1) } else { formats.append(0) }
            starts.append(value == .null ? nil : start)
            lengths.append(Int32(bytes.count - start))
            bytes.append(0)
        }
        let status = bytes.withUnsafeBytes { buffer in
            let base = buffer.baseAddress?.assumingMemoryBound(to: CChar.self)
            return send(Int32(values.count), starts.map { $0.flatMap { base?.advanced(by: $0) } }, lengths, formats)
        }
        try require(status == 1)
        pendingResults += 1
    }

    /// Replaces each `?` with `$1`, `$2` and so on.
    private static func numbered(_ sql: String) -> String {
        sql.components(separatedBy: "?").enumerated().map { $0 == 0 ? $1 : "$\($0)\($1)" }.joined()
    }

    private static func value(in result: OpaquePointer, _ row: Int32, _ column: Int32) -> SQLValue {
        guard PQgetisnull(result, row, column) == 0 else { return .null }
        let bytes = UnsafeRawBufferPointer(
            start: PQgetvalue(result, row, column), count: Int(PQgetlength(result, row, column)))
        let bytea: Oid = 17
        let int8: Oid = 20
        let int4: Oid = 23
        return switch PQftype(result, column) {
        case bytea: .blob(Data(bytes))
        case int8 where bytes.count == 8: .integer(Int64(bigEndian: bytes.loadUnaligned(as: Int64.self)))
        case int4 where bytes.count == 4: .integer(Int64(Int32(bigEndian: bytes.loadUnaligned(as: Int32.self))))
        default: .text(String(decoding: bytes, as: UTF8.self))
        }
    }

    private func require(_ condition: Bool) throws { if !condition { throw failure(nil) } }

    private func failure(_ cause: String?) -> StoreError {
        defer { close() }
        let lastError = handle == nil ? "the connection is closed" : String(cString: PQerrorMessage(handle))
        let text = cause ?? lastError
        return StoreError(String(text.prefix { !$0.isNewline }).printable)
    }
}

/// Lends `texts` as C strings, in a list that ends with null.
private func withCStrings<Value>(_ texts: [String], _ body: ([UnsafePointer<CChar>?]) -> Value) -> Value {
    let copies = texts.map { strdup($0) }
    defer { for copy in copies { free(copy) } }
    return body(copies.map { UnsafePointer($0) } + [nil])
}
