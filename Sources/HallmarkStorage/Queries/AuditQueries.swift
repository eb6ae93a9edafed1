import Foundation
import HallmarkCore

/// Queries for the audit trail. Those that write must run inside a transaction.
extension SQLConnection {
    /// The caller must hold the administration lock, so that entries commit in order and the revision misses none.
    func record(_ entry: AuditEntry) throws {
        let number = try count("SELECT coalesce(max(number), 0) FROM audit_trail") + 1
        try run(
            "INSERT INTO audit_trail (number, made_at, actor, action, subject) VALUES (?, ?, ?, ?, ?)",
            [number, entry.time, entry.actor, entry.action, entry.subject])
        guard let reason = entry.reason else { return }
        try send("INSERT INTO audit_reasons (number, reason) VALUES (?, ?)", [number, reason])
    }

    func auditTrail(matching filter: AuditFilter, before: Int, limit: Int) throws -> [AuditEntry] {
        let (action, actor) = (filter.action ?? "", filter.actor ?? "")
        // A key's label is its name, and then its ID in brackets.
        let values: [any SQLConvertible] = [
            before, filter.since, filter.until, action, action, actor, actor, actor.unicodeScalars.count + 2,
            "\(actor) (", "(\(actor))", limit,
        ]
        let rows =
            try filter.subject.map { try run(AuditSQL.selectOfSubject, [$0] + values) }
            ?? run(AuditSQL.selectAll, values)
        return try rows.map { source in
            var row = source
            var entry = try AuditEntry(
                time: row.next(), actor: row.next(), action: row.next(), subject: row.next(), reason: row.next())
            entry.number = try row.next()
            return entry
        }
    }
}

private enum AuditSQL {
    static let selectAll = select(where: "")
    static let selectOfSubject = select(where: "subject = ? AND")

    private static func select(where condition: String) -> SQL {
        SQL(
            builtOnce: """
                SELECT made_at, actor, action, subject, reason, number FROM audit_trail LEFT JOIN audit_reasons USING (number)
                WHERE \(condition) number < ? AND made_at >= ? AND made_at < ? AND (? = '' OR action = ?)
                    AND (? = '' OR actor = ? OR substr(actor, 1, ?) = ? OR substr(actor, length(actor) - 17) = ?)
                ORDER BY number DESC LIMIT ?
                """)
    }
}
