import Foundation
import HallmarkCore
import HallmarkWire

// A running replica of the first release never reads the schema number again, so finalizing must wait until it has
// stopped. Later releases mark their connections, and any unmarked connection that could be a replica's counts as one.
extension PostgresConnection {
    private struct Client: Hashable {
        let processID: Int
        let name: String
        let address: String
    }

    /// A connection has no mark for a moment as it opens or closes, and a starting replica has no connection for a
    /// moment. So the connections are listed twice, each time after this many seconds.
    private static let settlingTime: TimeInterval = 0.25

    /// The mark is a shared advisory lock on the newest schema that this release knows. It lasts as long as the session.
    func markWithSchema(_ schema: Int = PostgresSchema.migrations.count) throws {
        try send("SELECT pg_advisory_lock_shared(1215132269, ?::int)", [schema])
    }

    func isFinalized() throws -> Bool { try schemaNumber() == PostgresSchema.migrations.count }

    func finalize() throws -> Bool {
        guard try !isFinalized() else { return false }
        // An older replica that starts from now on waits for this lock, and then reads the new number.
        try run("LOCK TABLE hallmark_schema", [])
        let older = try olderReplicas()
        guard older.isEmpty else { throw Self.refusal(naming: older) }
        try allowSlowStatements()
        try deleteOrphanedUsage()
        try logStoredRevocations()
        return try change("UPDATE hallmark_schema SET version = ?", [PostgresSchema.migrations.count])
    }

    func olderReplicas() throws -> [String] {
        guard try !isFinalized() else { return [] }
        let clients = try olderClientsAfterSettling().intersection(olderClientsAfterSettling())
        let sources = Set(clients.map { $0.address.isEmpty ? $0.name.quoted : "\($0.name.quoted) from \($0.address)" })
        return sources.sorted()
    }

    /// A URL can change a replica's application name, so this user's other connections count too. A pooler's spare
    /// connection, whose last statement was `DISCARD ALL`, does not. The server hides some columns for other users.
    private func olderClientsAfterSettling() throws -> Set<Client> {
        Thread.sleep(forTimeInterval: Self.settlingTime)
        try run("SELECT pg_stat_clear_snapshot()", [])
        let clients = try all(
            """
            SELECT pid, coalesce(application_name, ''), coalesce(host(client_addr), '') FROM pg_stat_activity
            WHERE datname = current_database()
                AND (application_name = 'hallmark' OR usename = session_user)
                AND coalesce(backend_type, 'client backend') = 'client backend'
                AND query IS DISTINCT FROM 'DISCARD ALL'
                AND pid NOT IN (
                    SELECT pid FROM pg_locks
                    WHERE locktype = 'advisory' AND classid = 1215132269 AND objid::bigint >= ? AND pid IS NOT NULL)
            """, [PostgresSchema.migrations.count]
        ) { try Client(processID: $0.next(), name: $0.next(), address: $0.next()) }
        return Set(clients)
    }

    private static func refusal(naming sources: [String]) -> StoreError {
        StoreError(
            "a replica of an older release may still be connected (\(sources.prefix(10).joined(separator: ", "))). "
                + "Upgrade or stop it, close any other program that connects as the same user, and try again")
    }
}
