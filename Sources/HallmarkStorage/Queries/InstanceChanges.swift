import Foundation
import HallmarkCore
import HallmarkCrypto

/// What operators do to one instance. Each runs inside a transaction that holds the instance's lock, and returns
/// false if there was nothing to change.
extension SQLConnection {
    func revoke(_ id: InstanceID, forBan isBan: Bool, recording entry: AuditEntry) throws -> Bool {
        if var instance = try instance(id) {
            guard instance.revokedAt == nil else { return try keepRevoked(instance, unless: isBan) }
            instance.state.isRevokedByBan = isBan
            instance.state.findings = []
            instance.state.severity = 0
            try store(instance.state, of: id)
            try send("UPDATE instances SET revoked_at = ? WHERE id = ?", [entry.time, id])
            try setStatusEntries(of: id)
        } else {
            let sql: SQL = "UPDATE tombstones SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL"
            guard try change(sql, [entry.time, id]) else { return false }
        }
        try enqueue(.revocation(of: id, by: entry.actor, at: entry.time))
        try log(revocation(of: id, at: entry.time))
        return true
    }

    func unrevoke(_ id: InstanceID, onlyIfBanned: Bool, recording entry: AuditEntry) throws -> Bool {
        guard let stored = try instance(id), stored.revokedAt != nil else { return false }
        guard stored.state.isRevokedByBan || !onlyIfBanned else { return false }
        var instance = stored
        // A clock that is behind would revive the latest tokens.
        let time = max(entry.time, stored.revokedAt ?? entry.time)
        instance.undoRevocation(at: time)
        try update(instance, from: stored)
        try send("UPDATE instances SET revoked_at = NULL WHERE id = ?", [id])
        try enqueue(.revocation(of: id, isUndone: true, by: entry.actor, at: entry.time))
        try log(Revocation(id: id, issuedBefore: instance.state.validFrom, time: max(time, sharedTime()?.time ?? time)))
        return true
    }

    func delete(_ id: InstanceID, at time: Date) throws -> Bool {
        let others = try vouchedInstances(besides: id)
        // A tombstone dated by a clock that is behind would be deleted too soon.
        guard try deleteWithTombstone(id, at: max(time, sharedTime()?.time ?? time)) else { return false }
        try log(revocation(of: id, at: time))
        try logChanges(to: others, at: time)
        return true
    }

    func untie(_ id: InstanceID, at time: Date) throws -> Bool {
        let others = try vouchedInstances(besides: id)
        guard try change("UPDATE instances SET account = NULL WHERE id = ? AND account IS NOT NULL", [id]) else {
            return false
        }
        try send(
            "UPDATE instance_states SET vouched_at = NULL, vouched_account = NULL, revoked_by_ban = 0 WHERE instance_id = ?",
            [id])
        try logChanges(to: [id] + others, at: time)
        return true
    }

    /// For a request that has just linked its instance to a banned account.
    func revokeAsItNamesBannedAccount(_ id: InstanceID, at time: Date) throws {
        try send("UPDATE instances SET revoked_at = ? WHERE id = ?", [time, id])
        try setStatusEntries(of: id)
        try add(TimelineEntry(time: time, event: "revoke instance", detail: "it named a banned account"), of: id)
        try enqueue(.revocation(of: id, by: nil, at: time))
        try log(revocation(of: id, at: time))
    }

    /// An operator who revokes an instance of a banned account means it to stay revoked when the ban is lifted.
    private func keepRevoked(_ instance: Instance, unless isBan: Bool) throws -> Bool {
        guard !isBan, instance.state.isRevokedByBan else { return false }
        return try change("UPDATE instance_states SET revoked_by_ban = 0 WHERE instance_id = ?", [instance.id])
    }
}
