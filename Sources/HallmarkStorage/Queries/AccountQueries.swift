import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// Queries for accounts and their bans. Those that write must run inside a transaction.
extension SQLConnection {
    func accountKey() throws -> Data? { try first("SELECT sealed FROM account_key") { try $0.next() } }

    func banTime(ofAccount hash: Data) throws -> Date? {
        try first("SELECT banned_at FROM account_bans WHERE hash = ?", [hash]) { try $0.next() }
    }

    /// The caller must hold the account's lock.
    func standing(ofAccount name: String, hash: Data?) throws -> AccountStanding {
        var standing = AccountStanding()
        standing.isBanned = try hash.flatMap(banTime) != nil
        standing.instances = try vouchedInstances(of: name)
        return standing
    }

    /// The instances whose `many_instances` finding may end when this one leaves its account.
    func vouchedInstances(besides id: InstanceID) throws -> [InstanceID] {
        guard let instance = try instance(id), instance.isAccountVouched, let name = instance.account else { return [] }
        return try vouchedInstances(of: name).filter { $0 != id }
    }

    func replaceName(of account: Account, inReasonsAbout subject: String) throws {
        let reasons: [(number: Int, text: String)] = try all(
            "SELECT number, reason FROM audit_reasons JOIN audit_trail USING (number) WHERE subject = ?", [subject]
        ) { try ($0.next(), $0.next()) }
        for (number, text) in reasons {
            try send("UPDATE audit_reasons SET reason = ? WHERE number = ?", [account.hidingName(in: text), number])
        }
    }

    /// The previous release deletes and unlinks instances, and knows nothing of the other tables.
    func deleteOrphanedUsage() throws {
        try send("DELETE FROM instance_states WHERE NOT EXISTS (SELECT 1 FROM instances WHERE id = instance_id)", [])
        try send(
            """
            UPDATE instance_states SET vouched_at = NULL, vouched_account = NULL WHERE vouched_account IS NOT NULL
                AND NOT EXISTS (SELECT 1 FROM instances WHERE id = instance_id AND account = vouched_account)
            """, [])
        try send("DELETE FROM activity WHERE NOT EXISTS (SELECT 1 FROM instances WHERE id = instance_id)", [])
        try send("DELETE FROM timeline WHERE NOT EXISTS (SELECT 1 FROM instances WHERE id = instance_id)", [])
    }

    private func vouchedInstances(of name: String) throws -> [InstanceID] {
        try all(InstanceRow.selectVouchedIDs, [name]) { try $0.next() }
    }
}

extension Lock {
    /// Linking an instance to an account and banning that account both take this.
    init(account: String) { self.init(sha256(Data(utf8Of: account))) }
}
