import Foundation
import HallmarkCore
import HallmarkCrypto

/// Queries for instances and tombstones. Those that write must run inside a transaction.
extension SQLConnection {
    func instance(_ id: InstanceID) throws -> Instance? {
        try first(InstanceRow.selectByID, [id]) { try InstanceRow($0).instance() }
    }

    func instances(after id: Data, account: String?, limit: Int) throws -> [Instance] {
        guard let account else {
            return try all(InstanceRow.selectPage, [id, limit]) { try InstanceRow($0).instance() }
        }
        return try all(InstanceRow.selectPageOfAccount, [account, id, limit]) { try InstanceRow($0).instance() }
    }

    func tombstone(_ id: InstanceID) throws -> Tombstone? {
        try first("SELECT counter, revoked_at, deleted_at FROM tombstones WHERE id = ?", [id], read: Tombstone.init)
    }

    func tombstone(after id: Data) throws -> (id: InstanceID, tombstone: Tombstone)? {
        try first("SELECT id, counter, revoked_at, deleted_at FROM tombstones WHERE id > ? ORDER BY id LIMIT 1", [id]) {
            try ($0.next(), Tombstone(from: &$0))
        }
    }

    /// The instance or the tombstone of each ID that has one.
    func records(of ids: [InstanceID]) throws -> [InstanceID: (instance: Instance?, tombstone: Tombstone?)] {
        let distinct = ids.count == 1 ? ids : Array(Set(ids))
        var records: [InstanceID: (instance: Instance?, tombstone: Tombstone?)] = [:]
        for (id, rows) in zip(distinct, try runEach(InstanceRow.selectByID, distinct.map { [$0] })) {
            if let row = rows.first { records[id] = (try InstanceRow(row).instance(), nil) }
        }
        let absent = distinct.filter { records[$0] == nil }
        for (id, rows) in zip(
            absent,
            try runEach("SELECT counter, revoked_at, deleted_at FROM tombstones WHERE id = ?", absent.map { [$0] }))
        {
            if var row = rows.first { records[id] = (nil, try Tombstone(from: &row)) }
        }
        return records
    }

    func deleteExpired(_ kind: ExpiringRecord, before time: Date, limit: Int) throws -> Int {
        switch kind {
        case .spentChallenges:
            let issueTimes = try all(
                """
                DELETE FROM spent_challenges WHERE (issued_at, instance_id, nonce) IN
                    (SELECT issued_at, instance_id, nonce FROM spent_challenges WHERE issued_at < ? LIMIT ?)
                RETURNING issued_at
                """, [time, limit]
            ) { try $0.next(Date.self) }
            if let latest = issueTimes.max() { try raiseReplayHorizon(to: latest + Challenge.lifetime) }
            return issueTimes.count
        case .spentDigests:
            let expiries = try all(
                """
                DELETE FROM spent_digests WHERE digest IN (SELECT digest FROM spent_digests WHERE kept_until < ? LIMIT ?)
                RETURNING kept_until
                """, [time, limit]
            ) { try $0.next(Date.self) }
            if let latest = expiries.max() { try raiseReplayHorizon(to: latest) }
            return expiries.count
        case .tombstones:
            try run(
                """
                DELETE FROM tombstones WHERE revoked_at IS NULL AND id IN
                    (SELECT id FROM tombstones WHERE revoked_at IS NULL AND deleted_at < ? LIMIT ?)
                """, [time, limit])
            return changes
        case .changes:
            return try deleteChanges(before: time, limit: limit)
        case .activity:
            return try deleteActivity(before: time, limit: limit)
        case .timeline:
            return try deleteTimeline(before: time, limit: limit)
        case .statusEntries:
            return try deleteStatusEntries(before: time, limit: limit)
        }
    }

    /// Returns the IDs that it looked at, each with whether it is idle.
    func idleness(since time: Date, among count: Int, after id: Data) throws -> [(id: InstanceID, isIdle: Bool)] {
        try all("SELECT id, last_seen_at FROM instances WHERE id > ? ORDER BY id LIMIT ?", [id, count]) {
            try ($0.next(), $0.next(Date.self) < time)
        }
    }

    /// Leaves a tombstone. Returns false if there is no such instance, or it has been seen since `idleSince`.
    func deleteWithTombstone(_ id: InstanceID, ifIdleSince idleSince: Date = .distantFuture, at time: Date) throws
        -> Bool
    {
        guard let instance = try instance(id) else { return false }
        guard instance.activity.lastSeenAt < idleSince else { return false }
        try send(
            "INSERT INTO tombstones (id, counter, revoked_at, deleted_at) VALUES (?, ?, ?, ?)",
            [id, instance.counters.highest, instance.revokedAt, time])
        try send("DELETE FROM receipts WHERE instance_id = ?", [id])
        try send("DELETE FROM receipt_queue WHERE instance_id = ?", [id])
        try send("DELETE FROM instance_platforms WHERE instance_id = ?", [id])
        try deleteUsage(of: id)
        try setStatusEntries(of: id)
        try send("DELETE FROM instances WHERE id = ?", [id])
        return true
    }

    func insert(_ instance: Instance) throws {
        try send(InstanceRow.insert, InstanceRow.insertValues(of: instance))
        try send("DELETE FROM tombstones WHERE id = ?", [instance.id])
        try storePlatform(of: instance)
        if instance.state != InstanceState() { try store(instance.state, of: instance.id) }
        if instance.isAccountVouched { try storeVouchedAccount(of: instance) }
    }

    func update(_ instance: Instance, from stored: Instance?) throws {
        try send(InstanceRow.update, InstanceRow.updateValues(of: instance))
        if instance.enrolment.attributes != stored?.enrolment.attributes { try storePlatform(of: instance) }
        if instance.state != stored?.state { try store(instance.state, of: instance.id) }
        if instance.isAccountVouched, stored?.isAccountVouched != true { try storeVouchedAccount(of: instance) }
        // The account has its own statement, because an update that names an indexed column always rewrites the index.
        guard instance.account != stored?.account else { return }
        try send("UPDATE instances SET account = ? WHERE id = ?", [instance.account, instance.id])
    }

    private func storeVouchedAccount(of instance: Instance) throws {
        try send(
            "UPDATE instance_states SET vouched_account = ? WHERE instance_id = ?", [instance.account, instance.id])
    }

    private func storePlatform(of instance: Instance) throws {
        guard let row = try PlatformRow(instance.enrolment.attributes) else { return }
        try send(
            """
            INSERT INTO instance_platforms (instance_id, platform, attributes) VALUES (?, ?, ?)
            ON CONFLICT (instance_id) DO UPDATE SET attributes = excluded.attributes
            """, [instance.id, row.platform, row.attributes])
    }
}

extension Tombstone {
    fileprivate init(from row: inout Row) throws {
        try self.init(counter: row.next(), revokedAt: row.next(), deletedAt: row.next())
    }
}
