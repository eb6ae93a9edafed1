package import Foundation
import HallmarkCrypto
import HallmarkWire

/// Names an account, directly or through one of its instances.
package struct AccountRequest: Sendable, Codable {
    package var account: String?
    package var instance: String?
    package var reason: String?

    private enum CodingKeys: String, CodingKey { case account, instance, reason }

    package init(account: String? = nil, instance: String? = nil, reason: String? = nil) {
        self.account = account
        self.instance = instance
        self.reason = reason
    }
}

package struct AccountSummary: Sendable, Codable {
    /// How the audit trail names the account. Nil until the first ban or erasure of any account.
    package let label: String?
    package let bannedAt: Date?
    /// When it was last erased.
    package let erasedAt: Date?
    /// Counting stops at ``Account/countLimit``.
    package let instances: Int
    /// How many instances this request revoked, restored or deleted.
    package var changed: Int?

    private enum CodingKeys: String, CodingKey {
        case label, instances, changed
        case bannedAt = "banned_at"
        case erasedAt = "erased_at"
    }
}

/// Bans and erases accounts. Each action may be repeated, which finishes one that was cut short.
package struct AccountAdmin: Sendable {
    private let session: AdminSession
    private let instances: InstanceAdmin

    private static let eraseAction = "erase account"

    package init(session: AdminSession, instances: InstanceAdmin) {
        self.session = session
        self.instances = instances
    }

    package func summary(of name: String) async throws -> AccountSummary {
        try name.validateAsLabel("account", limit: Limits.account)
        let count = try await session.store.instances(after: Data(), account: name, limit: Account.countLimit).count
        guard let account = try await session.config.current(at: session.clock()).keyring.account(named: name) else {
            return AccountSummary(label: nil, bannedAt: nil, erasedAt: nil, instances: count)
        }
        var erasures = AuditFilter(subject: account.label)
        erasures.action = Self.eraseAction
        return try await AccountSummary(
            label: account.label, bannedAt: session.store.banTime(ofAccount: account.hash),
            erasedAt: session.store.auditTrail(matching: erasures, before: .max, limit: 1).first?.time, instances: count
        )
    }

    /// Revokes the account's instances, and from then on each instance that names the account.
    package func ban(_ request: AccountRequest) async throws -> AccountSummary {
        let account = try await account(in: request, for: "Banning an account")
        try await session.apply(.ban(account), as: "ban account", to: account.label, reason: request.reason)
        return try await finish(account, as: "revoke instance", reason: "\(account.label) was banned") {
            .revokeForBan($0)
        }
    }

    /// Undoes only the revocations that the ban made.
    package func unban(_ request: AccountRequest) async throws -> AccountSummary {
        let account = try await account(in: request, for: "Lifting a ban")
        try await session.apply(.unban(account), as: "unban account", to: account.label, reason: request.reason)
        return try await finish(account, as: "unrevoke instance", reason: "the ban of \(account.label) was lifted") {
            .unrevoke($0, onlyIfBanned: true)
        }
    }

    /// Deletes the account's instances with all of their activity. A ban stays.
    package func erase(_ request: AccountRequest) async throws -> AccountSummary {
        let account = try await account(in: request, for: "Erasing an account")
        let deleted = try await changeInstances(
            of: account, as: "delete instance", reason: "\(account.label) was erased"
        ) {
            .erase($0, of: account)
        }
        let reason = request.reason.map(account.hidingName)
        try await session.apply(.eraseName(of: account), as: Self.eraseAction, to: account.label, reason: reason)
        try await session.store.purgeDeleted()
        return try await summary(of: account, changed: deleted)
    }

    private func finish(_ account: Account, as action: String, reason: String, _ make: (InstanceID) -> AdminChange)
        async throws -> AccountSummary
    {
        try await summary(of: account, changed: changeInstances(of: account, as: action, reason: reason, make))
    }

    private func summary(of account: Account, changed: Int) async throws -> AccountSummary {
        try await session.waitForReplicas()
        var summary = try await summary(of: account.name)
        summary.changed = changed
        return summary
    }

    private func changeInstances(
        of account: Account, as action: String, reason: String, _ make: (InstanceID) -> AdminChange
    ) async throws -> Int {
        var position = Data()
        var changed = 0
        while true {
            let ids = try await session.store.instances(after: position, account: account.name, limit: 100).map(\.id)
            guard let last = ids.last else { return changed }
            changed += try await session.apply(make, toEach: ids, as: action, reason: reason).count
            position = last.bytes
        }
    }

    private func account(in request: AccountRequest, for feature: String) async throws -> Account {
        let name = try await accountName(in: request)
        try name.validateAsLabel("account", limit: Limits.account)
        try AuditEntry.validate(reason: request.reason)
        for _ in 0..<5 {
            let snapshot = try await session.config.reload(at: session.clock())
            try snapshot.keyring.deployment.requireFinalized(for: feature)
            if let account = try snapshot.keyring.account(named: name) { return account }
            let key = try snapshot.keyring.secret.seal(accountKey: randomBytes(32))
            try await session.apply(
                .addAccountKey(key, asOfRevision: snapshot.revision), as: "create account key", to: "")
            // A replica checks no ban until it has the key.
            try await session.waitForReplicas()
        }
        throw Problem.unavailable
    }

    private func accountName(in request: AccountRequest) async throws -> String {
        guard (request.account == nil) != (request.instance == nil) else {
            throw Problem(.malformed, "Give either account or instance.")
        }
        if let name = request.account { return name }
        let instance = try await instances.instance(named: request.instance ?? "")
        guard let name = instance.account else {
            throw Problem(.malformed, "That instance is not linked to an account.")
        }
        guard instance.accountSource == .backend else {
            throw Problem(
                .malformed,
                "Only the app claims that instance's account, and it may be another user's. Revoke the instance, or "
                    + "name the account if you know it from your own records.")
        }
        return name
    }
}

extension AdminSession {
    /// Nil unless the account is banned.
    package func bannedAccount(named name: String) async throws -> Account? {
        guard let account = try await config.current(at: clock()).keyring.account(named: name) else { return nil }
        return try await store.banTime(ofAccount: account.hash) == nil ? nil : account
    }
}
