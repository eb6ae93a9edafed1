import Foundation
import HallmarkCore
import HallmarkCrypto

/// The store's operations in SQL. Those that write more than once expect to be inside a transaction.
extension SQLiteConnection {
    func establish(_ proposed: Deployment) throws -> Deployment {
        try run("INSERT INTO deployment VALUES (1, ?) ON CONFLICT DO NOTHING", [proposed.testRootFingerprint])
        for key in changes == 1 ? proposed.signingKeys : [] {
            try run("INSERT INTO signing_keys VALUES (?, ?, ?)", [key.id, key.sealed, key.createdAt])
        }
        let keys = try run("SELECT id, sealed, created_at FROM signing_keys ORDER BY created_at, id").map { row in
            var row = row
            return try SealedSigningKey(id: row.next(), sealed: row.next(), createdAt: row.next())
        }
        let testRoot = try first("SELECT test_root FROM deployment") { try $0.next(String?.self) }
        return Deployment(testRootFingerprint: testRoot ?? nil, signingKeys: keys)
    }

    func instance(_ id: InstanceID) throws -> Instance? {
        try first(
            """
            SELECT app_id, public_key, auth_key, account, environment, attested_category, certified_os_version,
                chain_key_hashes, has_valid_receipt, enrolled_at, highest_counter, seen_below,
                model, os, os_version, os_build, app_version, signals, category, reported_at
            FROM instances WHERE id = ?
            """, [id.bytes]
        ) { row in
            try Instance(
                id: id, enrolment: Enrolment(from: &row), counters: CounterWindow(from: &row),
                lastReport: Report(from: &row))
        }
    }

    func admit(_ admission: Admission) throws -> Admission.Outcome {
        let id = admission.instanceID.bytes
        let challenge: [any SQLConvertible] = [admission.challenge.issuedAt, id, admission.challenge.nonce]
        let outcome = try admission.outcome(
            counters: first(
                "SELECT highest_counter, seen_below FROM instances WHERE id = ?", [id], read: CounterWindow.init),
            isChallengeSpent: !run(
                "SELECT 1 FROM spent_challenges WHERE issued_at = ? AND instance_id = ? AND nonce = ?", challenge
            ).isEmpty)
        guard case .admitted(let counters) = outcome else { return outcome }

        try run("INSERT INTO spent_challenges VALUES (?, ?, ?)", challenge)
        let changing = counters.columns + admission.report.columns
        if let enrolment = admission.enrolment {
            try run(
                """
                INSERT INTO instances (id, app_id, public_key, auth_key, account, environment, attested_category,
                    certified_os_version, chain_key_hashes, has_valid_receipt, enrolled_at, highest_counter, seen_below,
                    model, os, os_version, os_build, app_version, signals, category, reported_at)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                """,
                [id] + enrolment.columns + changing)
        } else {
            try run(
                """
                UPDATE instances SET highest_counter = ?, seen_below = ?, model = ?, os = ?, os_version = ?,
                    os_build = ?, app_version = ?, signals = ?, category = ?, reported_at = ?
                WHERE id = ?
                """, changing + [id])
        }
        if let receipt = admission.receipt {
            try run("INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)", [id, receipt, admission.report.time])
        }
        return outcome
    }

    func forgetChallenges(issuedBefore time: Date, limit: Int) throws -> Int {
        try run(
            """
            DELETE FROM spent_challenges WHERE (issued_at, instance_id, nonce) IN
                (SELECT issued_at, instance_id, nonce FROM spent_challenges WHERE issued_at < ? LIMIT ?)
            """, [time, Int64(limit)])
        return changes
    }
}
