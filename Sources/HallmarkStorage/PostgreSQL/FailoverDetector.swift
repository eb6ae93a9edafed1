import Foundation
import HallmarkCore
import HallmarkWire

/// Declares a restore if the primary may lack commits that were acknowledged. docs/background/architecture.md has the argument.
///
/// A failover ends every connection, so each new connection is checked before it is used.
final class FailoverDetector: Sendable {
    /// A place in the write-ahead log that is before the end of an acknowledged commit.
    private struct Commit {
        let generation: Int
        let timeline: Int
        let position: Int64

        func isBefore(_ other: Commit) -> Bool {
            (generation, timeline, position) < (other.generation, other.timeline, other.position)
        }
    }

    /// What the server says of itself, and what the database records of the primary that last wrote to it.
    private struct Primary {
        let generation: Int
        let end: Int64
        let promotedAt: Int64?
        let recordedTimeline: Int?
        let wasSynchronous: Bool

        init?(on connection: PostgresConnection) throws {
            let rows = try connection.run(
                """
                SELECT generation, (pg_current_wal_lsn() - '0/0')::bigint, (pg_last_wal_replay_lsn() - '0/0')::bigint,
                    ends_at, holder
                FROM deployment LEFT JOIN leases ON name = 'primary'
                """, [])
            guard var row = rows.first else { return nil }
            generation = try row.next()
            end = try row.next()
            promotedAt = try row.next()
            recordedTimeline = try row.next()
            wasSynchronous = try row.next(String?.self) == "synchronous"
        }
    }

    static let lost = "The primary lacks a commit that it had acknowledged."
    static let asynchronous = "An asynchronous standby was promoted, so commits may have been lost."
    static let unconfirmed = "A standby was promoted, and this replica could not confirm that it had every commit."

    /// All of one process's connections share this.
    private let latest = Locked<Commit?>(nil)

    /// Call it before any other use of the connection.
    func check(_ connection: PostgresConnection) throws {
        guard let timeline = try connection.readTimeline() else { return }
        connection.timeline = timeline
        guard try suspicion(on: connection, at: timeline) != nil else { return }
        try transaction(on: connection, recordingPrimary: true) {
            try connection.lock([.administration])
            // Another connection or replica may have declared it meanwhile.
            guard let reason = try suspicion(on: connection, at: timeline) else { return }
            try declareRestored(on: connection, because: reason)
        }
    }

    /// Runs a transaction, and remembers its commit.
    func transaction<Value>(on connection: PostgresConnection, recordingPrimary: Bool, _ body: () throws -> Value)
        throws -> Value
    {
        guard let timeline = connection.timeline else { return try connection.transaction(body) }
        let (value, rows) = try connection.transaction(endingWith: Self.selectCommit) {
            let value = try body()
            if recordingPrimary { try recordPrimary(on: connection, at: timeline) }
            return value
        }
        guard var row = rows.first else { return value }
        let commit = try Commit(generation: row.next(), timeline: timeline, position: row.next())
        latest.withLock { if $0?.isBefore(commit) != false { $0 = commit } }
        return value
    }

    /// A transaction that wrote nothing waits for no standby, so it gives no row.
    private static let selectCommit: SQL = """
        SELECT generation, (pg_current_wal_insert_lsn() - '0/0')::bigint FROM deployment
        WHERE txid_current_if_assigned() IS NOT NULL
        """

    /// The row is in `leases`, which every released schema has. An upsert would lock it in every transaction.
    private func recordPrimary(on connection: PostgresConnection, at timeline: Int) throws {
        try connection.send(
            "INSERT INTO leases (name, holder, ends_at) VALUES ('primary', '', ?) ON CONFLICT DO NOTHING", [timeline])
        try connection.send(
            """
            UPDATE leases SET holder = mode, ends_at = timeline
            FROM (SELECT ?::bigint AS timeline, CASE
                WHEN current_setting('synchronous_standby_names') = '' OR current_setting('synchronous_commit') = 'local'
                THEN 'asynchronous' ELSE 'synchronous' END AS mode) AS current
            WHERE name = 'primary' AND (holder, ends_at) <> (mode, timeline)
            """, [timeline])
    }

    /// Why commits may have been lost, if they may. Only a synchronous failover that this process can confirm is trusted.
    private func suspicion(on connection: PostgresConnection, at timeline: Int) throws -> String? {
        // This is read first, so that it cannot be newer than the server's answer.
        let remembered = latest.withLock { $0 }
        guard let primary = try Primary(on: connection) else { return nil }
        // A later generation means that a restore has been declared since that commit.
        let commit = remembered.flatMap { primary.generation > $0.generation ? nil : $0 }
        if let commit {
            if primary.generation < commit.generation { return Self.lost }
            if commit.timeline == timeline { return primary.end <= commit.position ? Self.lost : nil }
            // A restart or a second promotion hides the place where the two timelines part.
            guard let promotedAt = primary.promotedAt, timeline == commit.timeline + 1 else { return Self.unconfirmed }
            if promotedAt <= commit.position { return Self.lost }
        }
        guard let recorded = primary.recordedTimeline, recorded != timeline else { return nil }
        if !primary.wasSynchronous { return Self.asynchronous }
        return commit == nil ? Self.unconfirmed : nil
    }

    private func declareRestored(on connection: PostgresConnection, because reason: String) throws {
        let now = Date(unixSeconds: Int64(try connection.count("SELECT extract(epoch FROM now())::bigint")))
        let stored = try connection.count("SELECT generation FROM deployment")
        let generation = max(Int(now.unixSeconds), stored + 1, latest.withLock { $0?.generation ?? 0 } + 1)
        let entry = AuditEntry(
            time: now, actor: "a failover", action: "restore database", subject: "generation \(generation)",
            reason: reason)
        _ = try connection.apply([(.startGeneration(generation), entry)])
    }
}

extension PostgresConnection {
    /// The number that PostgreSQL raises at each promotion. Nil if the server does not show its write-ahead log, as
    /// Aurora does not.
    func readTimeline() throws -> Int? {
        try send(
            unprepared: """
                DO $$ BEGIN
                    PERFORM pg_current_wal_insert_lsn(), pg_last_wal_replay_lsn();
                    PERFORM set_config('hallmark.wal_file', pg_walfile_name(pg_current_wal_lsn()), false);
                EXCEPTION WHEN feature_not_supported OR object_not_in_prerequisite_state OR insufficient_privilege THEN
                END $$
                """)
        let file = try first("SELECT current_setting('hallmark.wal_file', true)") { try $0.next(String?.self) }
        return file?.flatMap { Int($0.prefix(8), radix: 16) }
    }
}
