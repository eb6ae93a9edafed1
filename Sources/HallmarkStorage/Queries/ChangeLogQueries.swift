import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// Queries for the change log. Those that write must run inside a transaction.
extension SQLConnection {
    /// Logs that each instance changed at `time`. Call it after taking every other lock, and as late as possible.
    func logChanges(to ids: [InstanceID], at time: Date) throws { try append(ids, issuedBefore: nil, at: time) }

    func log(_ revocation: Revocation) throws {
        try append([revocation.id], issuedBefore: revocation.issuedBefore, at: revocation.time)
    }

    /// The entry for an instance that has just been revoked or deleted.
    func revocation(of id: InstanceID, at time: Date) throws -> Revocation {
        // An entry dated by a clock that is behind would be deleted too soon.
        let time = max(time, try sharedTime()?.time ?? time)
        let isOnlyDeleted = try tombstone(id).map { $0.revokedAt == nil } ?? false
        return Revocation(id: id, issuedBefore: isOnlyDeleted ? time.unixSeconds : Revocation.forever, time: time)
    }

    /// Logs every stored revocation and deletion, because the previous release logged none of its own.
    func logStoredRevocations() throws {
        try lock([.changeLog])
        try send(
            """
            INSERT INTO changes (number, stamp, instance_id, made_at, issued_before)
            SELECT (SELECT coalesce(max(number), 0) FROM changes) + row_number() OVER (), 0, id, made_at,
                CASE WHEN revoked_at IS NULL THEN made_at ELSE ? END
            FROM (
                SELECT id, revoked_at, revoked_at AS made_at FROM instances WHERE revoked_at IS NOT NULL
                UNION ALL SELECT id, revoked_at, coalesce(revoked_at, deleted_at) FROM tombstones) AS stored
            """, [Revocation.forever])
    }

    func changes(after position: LogPosition?, limit: Int) throws -> ChangeBatch {
        guard let position else { return ChangeBatch(changed: nil, end: try endOfLog()) }
        var entries = try all(
            "SELECT number, stamp, instance_id FROM changes WHERE number >= ? ORDER BY number LIMIT ?",
            [position.number, limit]
        ) { try (position: LogPosition(from: &$0), id: $0.next(InstanceID.self)) }[...]
        let isCutShort = entries.count == limit
        let isSameHistory = position == .start || entries.popFirst()?.position == position
        let end = entries.last?.position ?? position
        let hasGap = end.number - position.number != entries.count
        if isCutShort || !isSameHistory || hasGap { return ChangeBatch(changed: nil, end: try endOfLog()) }
        return ChangeBatch(changed: entries.map(\.id), end: end)
    }

    func revocations(after position: LogPosition, since time: Date, limit: Int) throws -> RevocationBatch {
        let end = try endOfLog()
        if end == position { return RevocationBatch(revocations: [], end: end, hasMore: false) }
        let known = try run("SELECT 1 FROM changes WHERE number = ? AND stamp = ?", [position.number, position.stamp])
        let entries = try all(
            """
            SELECT number, stamp, instance_id, issued_before, made_at FROM changes
            WHERE issued_before IS NOT NULL AND number > ? AND number <= ? AND made_at >= ? ORDER BY number LIMIT ?
            """, [known.isEmpty ? 0 : position.number, end.number, time, limit]
        ) { row in
            try (
                position: LogPosition(from: &row),
                revocation: Revocation(id: row.next(), issuedBefore: row.next(), time: row.next())
            )
        }
        let lastOfFullPage = entries.count == limit ? entries.last?.position : nil
        return RevocationBatch(
            revocations: entries.map(\.revocation), end: lastOfFullPage ?? end, hasMore: lastOfFullPage != nil)
    }

    /// The newest entry stays, so that no number is used twice.
    func deleteChanges(before time: Date, limit: Int) throws -> Int {
        try run(
            """
            DELETE FROM changes WHERE number IN
                (SELECT number FROM changes WHERE made_at < ? AND number < (SELECT max(number) FROM changes) LIMIT ?)
            """, [time, limit])
        return changes
    }

    /// A PostgreSQL sequence would let a higher number commit first, and a reader would then skip the lower one. So a
    /// writer numbers its entries under a lock, which it holds until it commits.
    private func append(_ ids: [InstanceID], issuedBefore: Int64?, at time: Date) throws {
        guard !ids.isEmpty else { return }
        try lock([.changeLog])
        for id in ids {
            try send(
                """
                INSERT INTO changes (number, stamp, instance_id, made_at, issued_before)
                VALUES ((SELECT coalesce(max(number), 0) + 1 FROM changes), ?, ?, ?, ?)
                """, [Int64.random(in: 1 ... .max), id, time, issuedBefore])
        }
    }

    private func endOfLog() throws -> LogPosition {
        try first("SELECT number, stamp FROM changes ORDER BY number DESC LIMIT 1", read: LogPosition.init) ?? .start
    }
}

extension LogPosition {
    fileprivate init(from row: inout Row) throws { try self.init(number: row.next(), stamp: row.next()) }
}
