package import Foundation
package import HallmarkCore
package import HallmarkCrypto

/// The operations of ``AdminStore``.
extension SQLStore {
    package func deployment() async throws -> Deployment? {
        try await database.lookUp { try $0.deploymentWithAccountKey() }
    }

    package func establish(_ proposed: Deployment) async throws -> Deployment {
        try await write { try $0.establish(proposed) }
    }

    package func take(_ keys: [ImportedKey]) async throws -> [ImportedKey.Outcome] {
        try await write { try $0.take(keys) }
    }

    package func revision() async throws -> Int { try await database.lookUp { try $0.revision() } }

    package func apply(_ changes: [(change: AdminChange, entry: AuditEntry)]) async throws -> [Bool] {
        try await write { try $0.apply(changes) }
    }

    package func purgeDeleted() async throws { try await database.purgeDeleted() }

    package func banTime(ofAccount hash: Data) async throws -> Date? {
        try await database.lookUp { try $0.banTime(ofAccount: hash) }
    }

    package func auditTrail(matching filter: AuditFilter, before: Int, limit: Int) async throws -> [AuditEntry] {
        try await database.read { try $0.auditTrail(matching: filter, before: before, limit: limit) }
    }

    package func policyHistory(before: Int, limit: Int) async throws -> [PolicyRecord] {
        try await database.lookUp { try $0.policyHistory(before: before, limit: limit) }
    }

    package func policySource(version: Int) async throws -> String? {
        try await database.lookUp { try $0.policySource(version: version) }
    }

    package func hasPolicy(source: String) async throws -> Bool {
        try await database.read { try $0.hasPolicy(source: source) }
    }

    package func accessKeys() async throws -> [AccessKey] { try await database.lookUp { try $0.accessKeys() } }

    package func instances(after id: Data, account: String?, limit: Int) async throws -> [Instance] {
        try await database.read { try $0.instances(after: id, account: account, limit: limit) }
    }

    package func tombstone(after id: Data) async throws -> (id: InstanceID, tombstone: Tombstone)? {
        try await database.read { try $0.tombstone(after: id) }
    }
}
