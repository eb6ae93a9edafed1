import Foundation
package import HallmarkCore

/// Backs up or moves a whole SQLite file.
package struct DatabaseFile {
    private let path: String

    package init(path: String) { self.path = path }

    /// Copies a consistent snapshot into `target`, an empty file, while a service may go on writing.
    ///
    /// The copy is marked as a backup, so that a service which starts on it refuses earlier challenges and proofs.
    package func backUp(to target: String) throws {
        let source = try SQLiteConnection(path: path)
        try requireCurrent(source)
        try source.run("VACUUM INTO ?", [target])
        try SQLiteConnection(path: target).run("UPDATE deployment SET is_backup = 1")
    }

    /// Copies every table into an empty PostgreSQL database, and returns how many rows each had.
    ///
    /// If both copies could serve, each would accept a counter once. So no service may have the file open, and it is
    /// marked as moved before the copy commits.
    package func move(to url: PostgresURL, again: Bool, recording entry: AuditEntry, progress: (String, Int) -> Void)
        throws
        -> [String: Int]
    {
        let source = try SQLiteConnection(path: path)
        do { try source.execute(script: "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT") } catch {
            throw StoreError("another process has it open, so stop the service first (\(error))")
        }
        try requireCurrent(source)
        let target = try PostgresConnection(url: url)
        try PostgresSchema.migrate(target)
        return try target.transaction {
            try target.allowSlowStatements()
            try target.lock([.administration])
            guard try target.deployment() == nil else {
                throw StoreError("\(url) holds a deployment already, so give an empty database")
            }
            if !again, try source.deployment()?.hasMoved == true {
                throw StoreError("it has been moved before. If that copy failed or is gone for good, add --again")
            }
            // An older release may have made the target's tables, and must not read what is copied into them.
            _ = try target.finalize()
            let tables = try source.all(
                "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            ) { try $0.next(String.self) }
            let counts = try tables.map { ($0, try copy($0, from: source, to: target, progress: progress)) }
            // If the file has moved before, the first copy may have served since. So this copy counts as a backup.
            try target.send("UPDATE deployment SET is_backup = greatest(is_backup, has_moved), has_moved = 0", [])
            _ = try target.apply(.recordOnly, recording: entry)
            try target.awaitResults()
            try source.run("UPDATE deployment SET has_moved = 1")
            return Dictionary(uniqueKeysWithValues: counts)
        }
    }

    private func copy(
        _ table: String, from source: SQLiteConnection, to target: PostgresConnection, progress: (String, Int) -> Void
    ) throws -> Int {
        let columns = try source.all("SELECT name FROM pragma_table_info(?)", [table]) { try $0.next(String.self) }
        // These names become part of the SQL.
        for name in [table] + columns where !name.allSatisfy({ $0.isASCII && $0.isLowercase || $0 == "_" }) {
            throw StoreError("it has a table or a column that is not Hallmark's")
        }
        let insert = "INSERT INTO \(table) (\(columns.joined(separator: ", "))) VALUES "
        var batch: [[SQLValue]] = []
        var count = 0
        func flush() throws {
            guard !batch.isEmpty else { return }
            let rows = repeatElement(SQL.placeholders(count: columns.count), count: batch.count)
            try target.send(unprepared: insert + rows.joined(separator: ", "), batch.flatMap { $0 })
            try target.awaitResults()
            count += batch.count
            batch = []
            progress(table, count)
        }
        try source.eachRow(of: table, columns: columns) { values in
            batch.append(values)
            // A policy may be megabytes long.
            if batch.count == 250 || table == "policies" { try flush() }
        }
        try flush()
        return count
    }

    private func requireCurrent(_ connection: SQLiteConnection) throws {
        guard try SQLiteSchema.requireKnown(connection) == SQLiteSchema.migrations.count else {
            throw StoreError("an older Hallmark made it, so use that one, or start this one on it once")
        }
    }
}
