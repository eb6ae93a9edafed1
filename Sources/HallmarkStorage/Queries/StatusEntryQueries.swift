import Foundation
import HallmarkCore
import HallmarkCrypto

/// Queries for the token status lists. Those that write must run inside a transaction.
///
/// An entry is set when its `instance_id` is null, so nothing links a deleted instance to its attestations.
extension SQLConnection {
    /// A list is closed once this many draws in a row find a used index, which is when it is about 70% full.
    private static var draws: Int { 32 }

    /// `drawIndex` is random, except in tests.
    func addStatusEntry(
        for id: InstanceID, expiringAt time: Date, generation: Int, limit: Int,
        drawIndex: () -> Int = { .random(in: 0..<StatusEntry.listSize) }
    ) throws -> StatusEntry.Outcome {
        try lock([Lock(id.bytes)])
        guard try !run("SELECT 1 FROM instances WHERE id = ? AND revoked_at IS NULL", [id]).isEmpty else {
            return .inactive
        }
        guard try countStatusEntries(of: id, expiringAt: time) < limit else { return .overLimit }
        while true {
            let list = try openStatusList(expiringAt: time, generation: generation)
            for _ in 0..<Self.draws {
                let index = drawIndex()
                let isUnused = try change(
                    "INSERT INTO status_entries (list_id, idx, instance_id) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    [list, index, id])
                if isUnused { return .added(StatusEntry(list: list, index: index)) }
            }
            try lock([.statusLists])
            try send("UPDATE token_status_lists SET is_closed = 1 WHERE id = ?", [list])
        }
    }

    func removeStatusEntry(_ entry: StatusEntry) throws {
        try send("DELETE FROM status_entries WHERE list_id = ? AND idx = ?", [entry.list, entry.index])
    }

    /// The caller holds the instance's lock.
    func setStatusEntries(of id: InstanceID) throws {
        try send("UPDATE status_entries SET instance_id = NULL WHERE instance_id = ?", [id])
    }

    func setIndices(inList list: Int64, at now: Date) throws -> [Int]? {
        let isServed: SQL = "SELECT 1 FROM token_status_lists WHERE id = ? AND expires_at > ?"
        let indices = try all("SELECT idx FROM status_entries WHERE list_id = ? AND instance_id IS NULL", [list]) {
            try $0.next(Int.self)
        }
        // This comes second, so that a list is never served after its deletion has begun.
        return try run(isServed, [list, now]).isEmpty ? nil : indices
    }

    func instancesWithStatusEntries(after id: Data, limit: Int) throws -> [Instance] {
        try all(InstanceRow.selectPageWithStatusEntries, [id, limit]) { try InstanceRow($0).instance() }
    }

    /// An expired list first gets the time 0, so that a replica whose clock is behind neither serves it nor adds to it.
    func deleteStatusEntries(before time: Date, limit: Int) throws -> Int {
        try lock([.statusLists])
        try send("UPDATE token_status_lists SET expires_at = 0 WHERE expires_at < ? AND expires_at > 0", [time])
        let expired = try first("SELECT id FROM token_status_lists WHERE expires_at = 0") { try $0.next(Int64.self) }
        guard let expired else { return 0 }
        try run(
            """
            DELETE FROM status_entries WHERE list_id = ? AND idx IN
                (SELECT idx FROM status_entries WHERE list_id = ? LIMIT ?)
            """, [expired, expired, limit])
        let deleted = changes
        if deleted == limit { return deleted }
        try send("DELETE FROM token_status_lists WHERE id = ?", [expired])
        return try deleted + deleteStatusEntries(before: time, limit: limit - deleted)
    }

    private func countStatusEntries(of id: InstanceID, expiringAt time: Date) throws -> Int {
        try first(
            """
            SELECT count(*) FROM status_entries
            WHERE instance_id = ? AND list_id IN (SELECT id FROM token_status_lists WHERE expires_at = ?)
            """, [id, time]
        ) { try $0.next() } ?? 0
    }

    /// A restored database does not know which indices were given out since its backup, so a generation has its own lists.
    private func openStatusList(expiringAt time: Date, generation: Int) throws -> Int64 {
        func find() throws -> Int64? {
            try first(
                "SELECT id FROM token_status_lists WHERE expires_at = ? AND generation = ? AND is_closed = 0",
                [time, generation]
            ) { try $0.next() }
        }
        if let list = try find() { return list }
        try lock([.statusLists])
        if let list = try find() { return list }
        let list = Int64.random(in: 1 ... .max)
        try send(
            "INSERT INTO token_status_lists (id, generation, expires_at, is_closed) VALUES (?, ?, ?, 0)",
            [list, generation, time])
        return list
    }
}
