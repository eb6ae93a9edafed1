import Foundation
import HallmarkCore
import HallmarkCrypto

/// Queries for operators. Those that write must run inside a transaction.
extension SQLConnection {
    func establish(_ proposed: Deployment) throws -> Deployment {
        try lock([.administration])
        let isNew = try change(
            "INSERT INTO deployment (only_row, test_root) VALUES (1, ?) ON CONFLICT DO NOTHING",
            [proposed.testRootFingerprint])
        if isNew { try store(proposed.signingKeys) }
        return try deploymentWithAccountKey() ?? proposed
    }

    func deploymentWithAccountKey() throws -> Deployment? {
        // A rotation reseals both in one commit. If it falls between these reads, the keyring fails to open once.
        var found = try deployment()
        found?.accountKey = try accountKey()
        return found
    }

    /// This works on older schemas too.
    func deployment() throws -> Deployment? {
        let keys = try signingKeys()
        let isFinalized = try isFinalized()
        return try first("SELECT test_root, generation, is_backup, has_moved FROM deployment") { row in
            var deployment = try Deployment(testRootFingerprint: row.next(), signingKeys: keys)
            deployment.generation = try row.next()
            deployment.isBackup = try row.next()
            deployment.hasMoved = try row.next()
            deployment.isFinalized = isFinalized
            return deployment
        }
    }

    /// SQLite's first schema has only this column.
    func deploymentOfFirstSchema() throws -> Deployment? {
        let keys = try signingKeys()
        return try first("SELECT test_root FROM deployment") {
            try Deployment(testRootFingerprint: $0.next(), signingKeys: keys)
        }
    }

    private func signingKeys() throws -> [SealedSigningKey] {
        try all("SELECT id, sealed, created_at FROM signing_keys ORDER BY created_at, id") {
            try SealedSigningKey(id: $0.next(), sealed: $0.next(), signsFrom: $0.next())
        }
    }

    /// The audit trail's numbers repeat after a restore, so the revision includes the generation.
    func revision() throws -> Int {
        try count(
            """
            SELECT (SELECT coalesce(max(number), 0) FROM audit_trail)
                + (SELECT coalesce(max(generation), 0) FROM deployment) * 1000000
            """)
    }

    func policyHistory(before: Int, limit: Int) throws -> [PolicyRecord] {
        try all(
            "SELECT version, applied_at, actor, note FROM policies WHERE version < ? ORDER BY version DESC LIMIT ?",
            [before, limit]
        ) {
            try PolicyRecord(version: $0.next(), time: $0.next(), actor: $0.next(), note: $0.next())
        }
    }

    func policySource(version: Int) throws -> String? {
        try first("SELECT source FROM policies WHERE version = ?", [version]) { try $0.next() }
    }

    func hasPolicy(source: String) throws -> Bool {
        try !run("SELECT 1 FROM policies WHERE source = ? LIMIT 1", [source]).isEmpty
    }

    func newestPolicySource() throws -> String? {
        try first("SELECT source FROM policies ORDER BY version DESC LIMIT 1") { try $0.next() }
    }

    func accessKeys() throws -> [AccessKey] {
        try all("SELECT hash, name, role, created_at, app_id, expires_at FROM access_keys ORDER BY created_at, id") {
            row in
            var key = try AccessKey(hash: row.next(), name: row.next(), role: row.next(), createdAt: row.next())
            key.appID = try row.next()
            key.expiresAt = try row.next()
            return key
        }
    }

    func apply(_ change: AdminChange, recording entry: AuditEntry) throws -> Bool {
        try apply([(change, entry)]) == [true]
    }

    /// Replicas learn of a change to an instance from the change log, and of the others from the revision.
    func apply(_ changes: [(change: AdminChange, entry: AuditEntry)]) throws -> [Bool] {
        try lock([.administration] + changes.compactMap(\.change.lock))
        let results = try changes.map { change, entry in
            guard try make(change, recording: entry) else { return false }
            try record(entry)
            return true
        }
        // An earlier try may have committed without reaching a standby. Only a write waits for the standby to catch up.
        if !results.contains(true) { try send("UPDATE deployment SET generation = generation", []) }
        return results
    }

    private func make(_ wanted: AdminChange, recording entry: AuditEntry) throws -> Bool {
        switch wanted {
        case .addPolicy(let record, let source):
            let newest = try count("SELECT coalesce(max(version), 0) FROM policies")
            guard record.version == newest + 1 else { return false }
            try enqueue(.policyChange(record))
            return try change(
                "INSERT INTO policies (version, applied_at, actor, note, source) VALUES (?, ?, ?, ?, ?)",
                [record.version, record.time, record.actor, record.note, source])
        case .addKey(let key, let isFirst):
            guard try count("SELECT count(*) FROM access_keys") < AccessKey.limit else { return false }
            if isFirst, try count("SELECT count(*) FROM access_keys WHERE role = 'admin'") > 0 { return false }
            return try change(
                """
                INSERT INTO access_keys (id, hash, name, role, created_at, app_id, expires_at)
                VALUES (?, ?, ?, ?, ?, ?, ?)
                """,
                [key.id, key.hash, key.name, key.role, key.createdAt, key.appID, key.expiresAt])
        case .removeKey(let id):
            return try change("DELETE FROM access_keys WHERE id = ?", [id])
        case .revoke(let id):
            return try revoke(id, forBan: false, recording: entry)
        case .revokeForBan(let id):
            return try revoke(id, forBan: true, recording: entry)
        case .unrevoke(let id, let onlyIfBanned):
            return try unrevoke(id, onlyIfBanned: onlyIfBanned, recording: entry)
        case .delete(let id):
            return try delete(id, at: entry.time)
        case .untie(let id):
            return try untie(id, at: entry.time)
        case .erase(let id, let account):
            try replaceName(of: account, inReasonsAbout: id.keyHash)
            return try delete(id, at: entry.time)
        case .eraseName(let account):
            try replaceName(of: account, inReasonsAbout: account.label)
            return true
        case .ban(let account):
            return try change(
                "INSERT INTO account_bans (hash, banned_at) VALUES (?, ?) ON CONFLICT DO NOTHING",
                [account.hash, entry.time])
        case .unban(let account):
            return try change("DELETE FROM account_bans WHERE hash = ?", [account.hash])
        case .addAccountKey(let sealed, let expected):
            guard try revision() == expected else { return false }
            return try change(
                "INSERT INTO account_key (only_row, sealed) VALUES (1, ?) ON CONFLICT DO NOTHING", [sealed])
        case .replaceSigningKeys(let keys, let accountKey, let expected):
            guard try revision() == expected else { return false }
            if let accountKey { try send("UPDATE account_key SET sealed = ?", [accountKey]) }
            try store(keys)
            return true
        case .startGeneration(let generation):
            try resetReplayHorizon()
            return try change("UPDATE deployment SET generation = ?, is_backup = 0", [generation])
        case .finalize:
            return try finalize()
        case .recordOnly:
            return true
        }
    }

    /// `created_at` holds the time from which a key signs.
    private func store(_ keys: [SealedSigningKey]) throws {
        try send("DELETE FROM signing_keys", [])
        for key in keys {
            try send(
                "INSERT INTO signing_keys (id, sealed, created_at) VALUES (?, ?, ?)",
                [key.id, key.sealed, key.signsFrom])
        }
    }
}

extension AdminChange {
    fileprivate var lock: Lock? {
        if case .ban(let account) = self { return Lock(account: account.name) }
        return instanceID.map { Lock($0.bytes) }
    }
}
