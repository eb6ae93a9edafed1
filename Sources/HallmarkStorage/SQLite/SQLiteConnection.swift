import CHallmarkSQLite
import Foundation
import HallmarkCore

final class SQLiteConnection: SQLConnection {
    private var handle: OpaquePointer?
    /// Holds at most one entry for each statement in the program.
    private var statements: [SQL: OpaquePointer] = [:]

    /// How long to wait for another process that holds the write lock.
    private static let busyMilliseconds: Int32 = 5000

    init(path: String) throws {
        let flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX
        try check(sqlite3_open_v2(path, &handle, flags, nil))
        try check(sqlite3_busy_timeout(handle, Self.busyMilliseconds))
    }

    deinit { close() }

    func close() {
        for statement in statements.values { sqlite3_finalize(statement) }
        statements = [:]
        sqlite3_close(handle)
        handle = nil
    }

    var changes: Int { Int(sqlite3_changes(handle)) }

    /// Runs any number of statements that take no values.
    func execute(script: StaticString) throws { try check(sqlite3_exec(handle, script.description, nil, nil, nil)) }

    /// Returns false if a reader still needs the write-ahead log.
    func truncateLog() throws -> Bool {
        try check(sqlite3_busy_timeout(handle, 20))
        defer { sqlite3_busy_timeout(handle, Self.busyMilliseconds) }
        return try count("PRAGMA wal_checkpoint(TRUNCATE)") == 0
    }

    /// A pragma cannot take a bound value.
    func setUserVersion(_ version: Int) throws {
        try check(sqlite3_exec(handle, "PRAGMA user_version = \(version)", nil, nil, nil))
    }

    @discardableResult
    func run(_ sql: SQL, _ values: [any SQLConvertible] = []) throws -> [Row] {
        let statement = try prepared(sql)
        defer { sqlite3_reset(statement) }
        guard sqlite3_bind_parameter_count(statement) == values.count else {
            throw StoreError("wrong values for: \(sql)")
        }
        for (offset, value) in values.enumerated() {
            try check(bind(value.sqlValue, to: statement, at: Int32(offset + 1)))
        }
        var rows: [Row] = []
        try step(through: statement) { rows.append(Row($0)) }
        return rows
    }

    func runEach(_ sql: SQL, _ lists: [[any SQLConvertible]]) throws -> [[Row]] {
        try lists.map { try run(sql, $0) }
    }

    func send(_ sql: SQL, _ values: [any SQLConvertible]) throws { try run(sql, values) }

    /// Holds one row in memory at a time. The caller must have checked the names, which become part of the SQL.
    func eachRow(of table: String, columns: [String], _ visit: ([SQLValue]) throws -> Void) throws {
        var statement: OpaquePointer?
        defer { sqlite3_finalize(statement) }
        let sql = "SELECT \(columns.joined(separator: ", ")) FROM \(table)"
        try check(sqlite3_prepare_v2(handle, sql, -1, &statement, nil))
        if let statement { try step(through: statement, visit) }
    }

    /// A transaction locks the whole file already.
    func lock(_: [Lock]) {}

    /// A file has only one service, so migrating it finalizes it.
    func isFinalized() -> Bool { true }

    func finalize() -> Bool { false }

    func olderReplicas() -> [String] { [] }

    /// Takes the write lock at once, so that what `body` reads stays true until it commits.
    func transaction<Value>(_ body: () throws -> Value) throws -> Value {
        try run("BEGIN IMMEDIATE")
        do {
            let value = try body()
            try run("COMMIT")
            return value
        } catch {
            // After some errors SQLite has rolled back already, and this fails harmlessly.
            _ = try? run("ROLLBACK")
            throw error
        }
    }

    private func step(through statement: OpaquePointer, _ visit: ([SQLValue]) throws -> Void) throws {
        while true {
            let status = sqlite3_step(statement)
            if status == SQLITE_DONE { return }
            if status != SQLITE_ROW { throw failure }
            try visit((0..<sqlite3_column_count(statement)).map { column($0, of: statement) })
        }
    }

    private func prepared(_ sql: SQL) throws -> OpaquePointer {
        guard handle != nil else { throw StoreError("the database is closed") }
        if let statement = statements[sql] { return statement }
        var statement: OpaquePointer?
        try check(sqlite3_prepare_v3(handle, sql.description, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &statement, nil))
        guard let statement else { throw failure }
        statements[sql] = statement
        return statement
    }

    private func bind(_ value: SQLValue, to statement: OpaquePointer, at index: Int32) -> Int32 {
        switch value {
        case .null: sqlite3_bind_null(statement, index)
        case .integer(let number): sqlite3_bind_int64(statement, index, number)
        case .text(let text): text.withCString { hallmark_bind_text(statement, index, $0, UInt64(text.utf8.count)) }
        case .blob(let data):
            data.withUnsafeBytes { hallmark_bind_blob(statement, index, $0.baseAddress, UInt64($0.count)) }
        }
    }

    private func column(_ index: Int32, of statement: OpaquePointer) -> SQLValue {
        let type = sqlite3_column_type(statement, index)
        if type == SQLITE_NULL { return .null }
        if type == SQLITE_INTEGER { return .integer(sqlite3_column_int64(statement, index)) }
        let bytes = UnsafeRawBufferPointer(
            start: sqlite3_column_blob(statement, index), count: Int(sqlite3_column_bytes(statement, index)))
        return type == SQLITE_BLOB ? .blob(Data(bytes)) : .text(String(decoding: bytes, as: UTF8.self))
    }

    private func check(_ status: Int32) throws { if status != SQLITE_OK { throw failure } }

    private var failure: StoreError { StoreError(String(cString: sqlite3_errmsg(handle))) }
}
