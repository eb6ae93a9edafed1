package import Foundation
package import HallmarkCrypto

/// The part of the store that operators change. A change and its entry in the audit trail are one transaction.
package protocol AdminStore: Sendable {
    /// Stores `proposed` if the store is new, and returns whichever deployment was stored first.
    func establish(_ proposed: Deployment) async throws -> Deployment

    func deployment() async throws -> Deployment?

    /// Applies ``ImportedKey/outcome(over:)`` to each key in turn, and records each ban that revokes one.
    func take(_ keys: [ImportedKey]) async throws -> [ImportedKey.Outcome]

    /// Rises with each entry in the audit trail, so a replica learns of any change from one number.
    func revision() async throws -> Int

    /// Makes the changes in one transaction. One whose condition does not hold gives false, and is not recorded.
    func apply(_ changes: [(change: AdminChange, entry: AuditEntry)]) async throws -> [Bool]

    /// Removes the bytes of deleted rows from the engine's files, where it can.
    func purgeDeleted() async throws

    /// Nil unless the account with this keyed hash is banned.
    func banTime(ofAccount hash: Data) async throws -> Date?

    /// The entries whose number is below `before`, newest first.
    func auditTrail(matching filter: AuditFilter, before: Int, limit: Int) async throws -> [AuditEntry]

    /// The versions below `before`, newest first, without their sources.
    func policyHistory(before: Int, limit: Int) async throws -> [PolicyRecord]

    func policySource(version: Int) async throws -> String?

    /// Whether any version has exactly this text.
    func hasPolicy(source: String) async throws -> Bool

    /// Oldest first.
    func accessKeys() async throws -> [AccessKey]

    /// The instances whose ID is above `id`, in order. `id` may be a prefix of an ID, or empty.
    func instances(after id: Data, account: String?, limit: Int) async throws -> [Instance]

    /// The first tombstone whose ID is above `id`.
    func tombstone(after id: Data) async throws -> (id: InstanceID, tombstone: Tombstone)?
}

extension AdminStore {
    package func apply(_ change: AdminChange, recording entry: AuditEntry) async throws -> Bool {
        try await apply([(change, entry)]) == [true]
    }
}

package enum AdminChange: Sendable {
    /// Applies only if its version follows the newest one.
    case addPolicy(PolicyRecord, source: String)
    /// Applies only if there are fewer than ``AccessKey/limit`` keys. A first key also needs there to be no admin key.
    case addKey(AccessKey, isFirst: Bool)
    case removeKey(id: String)
    /// Revokes an instance or a tombstone.
    case revoke(InstanceID)
    case revokeForBan(InstanceID)
    /// Applies ``Instance/undoRevocation(at:)``.
    case unrevoke(InstanceID, onlyIfBanned: Bool)
    case delete(InstanceID)
    /// Deletes the instance, and replaces the account's name in the reasons that were given for changing it.
    case erase(InstanceID, of: Account)
    /// Replaces the account's name in the reasons that were given for changing the account.
    case eraseName(of: Account)
    case ban(Account)
    case unban(Account)
    /// Applies only if there is none, and nothing has changed since that revision.
    case addAccountKey(Data, asOfRevision: Int)
    case untie(InstanceID)
    /// Applies only if nothing has changed since that revision. An account key replaces the stored one.
    case replaceSigningKeys([SealedSigningKey], accountKey: Data? = nil, asOfRevision: Int)
    case startGeneration(Int)
    /// Applies only if the database is not finalized yet. It throws while a replica of an older release is connected.
    case finalize
    /// Adds the audit entry for a change that was made in another way.
    case recordOnly
}

extension AdminChange {
    package var instanceID: InstanceID? {
        switch self {
        case .revoke(let id), .revokeForBan(let id), .unrevoke(let id, _): id
        case .delete(let id), .erase(let id, _), .untie(let id): id
        case .eraseName, .ban, .unban, .addAccountKey: nil
        case .addPolicy, .addKey, .removeKey, .replaceSigningKeys, .startGeneration, .finalize, .recordOnly: nil
        }
    }
}

/// One version in the policy's history. The first is 1, and 0 stands for the defaults.
package struct PolicyRecord: Sendable, Equatable, Codable {
    package let version: Int
    package let time: Date
    package let actor: String
    package let note: String

    private enum CodingKeys: String, CodingKey { case version, time, actor, note }

    package init(version: Int, time: Date, actor: String, note: String) {
        self.version = version
        self.time = time
        self.actor = actor
        self.note = note
    }
}
