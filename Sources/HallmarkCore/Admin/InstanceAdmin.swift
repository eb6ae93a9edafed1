import Foundation
import HallmarkCrypto
import HallmarkWire

/// Names the instances that a search has shown, so that exactly those are changed.
package struct BulkRequest: Sendable, Codable {
    package let instanceIDs: [String]
    package let reason: String?

    private enum CodingKeys: String, CodingKey {
        case instanceIDs = "instance_ids"
        case reason
    }

    package init(instanceIDs: [String], reason: String?) {
        self.instanceIDs = instanceIDs
        self.reason = reason
    }
}

package struct BulkResult: Sendable, Codable {
    /// The IDs of those that changed.
    package var changed: [String]
    /// Those that an undo skipped, because their account is banned. The rest were so already, or do not exist.
    package var banned: [String] = []

    private enum CodingKeys: String, CodingKey { case changed, banned }

    package init(changed: [String]) { self.changed = changed }
}

/// Finds, revokes, deletes and unlinks instances. A `name` is an instance ID or a key hash.
package struct InstanceAdmin: Sendable {
    private let session: AdminSession
    private let reader: any InstanceReader
    private let apps: AppRegistry

    package init(session: AdminSession, reader: any InstanceReader, apps: AppRegistry) {
        self.session = session
        self.reader = reader
        self.apps = apps
    }

    package func instance(named name: String) async throws -> InstanceSummary {
        guard let prefix = Data(hex: name), [8, 16].contains(prefix.count) else {
            throw Problem(.malformed, "An instance is named by its ID, of 32 hex digits, or its key hash, of 16.")
        }
        let now = session.clock()
        let config = try await session.config.current(at: now)
        if let instance = try await instance(startingWith: prefix) {
            return InstanceSummary(instance, under: config, apps: apps, at: now)
        }
        if let (id, tombstone) = try await tombstone(startingWith: prefix) {
            return InstanceSummary(id, deleted: tombstone)
        }
        if let secret = config.debugSecrets.first(where: { $0.key.bytes.starts(with: prefix) })?.value {
            throw Problem(.notFound, "That is no instance, but the debug secret \(secret.name.quoted).")
        }
        throw Problem(
            .notFound,
            "No such instance is enrolled. If its enrolment was refused, the service's log says why: "
                + "look for the key_hash \(prefix.prefix(8).hex).")
    }

    /// The phone can still enrol a new key.
    package func revoke(instanceNamed name: String, reason: String? = nil) async throws -> InstanceSummary {
        let id = try await instance(named: name).id
        _ = try await revoke(BulkRequest(instanceIDs: [id], reason: reason))
        return try await instance(named: id)
    }

    package func revoke(_ request: BulkRequest) async throws -> BulkResult {
        try await change(ids(in: request), AdminChange.revoke, as: "revoke instance", reason: request.reason)
    }

    /// The phone must then renew, because its earlier tokens stay refused.
    package func unrevoke(instanceNamed name: String, reason: String? = nil) async throws -> InstanceSummary {
        let found = try await instance(named: name)
        guard found.deletedAt == nil else {
            throw Problem(
                .malformed,
                "That instance has been deleted, so it cannot be restored. A reinstall makes a new instance.")
        }
        guard try await unrevoke(BulkRequest(instanceIDs: [found.id], reason: reason)).banned.isEmpty else {
            throw Problem(.malformed, "The account of \(found.keyHash) is banned. Lift that ban first.")
        }
        return try await instance(named: found.id)
    }

    package func unrevoke(_ request: BulkRequest) async throws -> BulkResult {
        var ids = try ids(in: request)
        let keyring = try await session.config.reload(at: session.clock()).keyring
        try keyring.deployment.requireFinalized(for: "Undoing a revocation")
        var banned: [InstanceID] = []
        for id in ids {
            guard let name = try await reader.instance(id)?.account else { continue }
            if try await session.bannedAccount(named: name) != nil { banned.append(id) }
        }
        ids.removeAll(where: Set(banned).contains)
        var result = try await change(
            ids, { .unrevoke($0, onlyIfBanned: false) }, as: "unrevoke instance", reason: request.reason)
        result.banned = banned.map(\.hex)
        return result
    }

    package func delete(instanceNamed name: String) async throws -> InstanceSummary {
        let summary = try await change(name, AdminChange.delete, as: "delete instance")
        // A reader can hold this up. The bytes then go at the next erasure, or when the service stops.
        try? await session.store.purgeDeleted()
        try await session.waitForReplicas()
        return summary
    }

    package func untie(instanceNamed name: String) async throws -> InstanceSummary {
        try await change(name, AdminChange.untie, as: "untie instance")
    }

    private func ids(in request: BulkRequest) throws -> [InstanceID] {
        try AuditEntry.validate(reason: request.reason)
        guard request.instanceIDs.count <= AdminSession.pageLimit else {
            throw Problem(.tooLarge, "One request takes at most \(AdminSession.pageLimit) instance IDs. Send several.")
        }
        return try request.instanceIDs.map { try InstanceID(field: $0, in: "instance_ids") }
    }

    private func change(_ ids: [InstanceID], _ make: (InstanceID) -> AdminChange, as action: String, reason: String?)
        async throws -> BulkResult
    {
        let changed = try await session.apply(make, toEach: ids, as: action, reason: reason)
        try await session.waitForReplicas()
        return BulkResult(changed: changed.map(\.hex))
    }

    /// Repeating a change does nothing, and is not an error.
    private func change(_ name: String, _ make: (InstanceID) -> AdminChange, as action: String) async throws
        -> InstanceSummary
    {
        let id = try await instance(named: name).instanceID()
        try await session.apply(make(id), as: action, to: id.keyHash)
        return try await instance(named: id.hex)
    }

    private func instance(startingWith prefix: Data) async throws -> Instance? {
        if let id = InstanceID(bytes: prefix) { return try await reader.instance(id) }
        let candidates = try await session.store.instances(after: prefix, account: nil, limit: 2)
        let matches = candidates.filter { $0.id.bytes.starts(with: prefix) }
        guard matches.count < 2 else {
            let ids = matches.map(\.id.hex).joined(separator: " and ")
            throw Problem(.malformed, "Two instances have that key hash: \(ids). Name one.")
        }
        return matches.first
    }

    private func tombstone(startingWith prefix: Data) async throws -> (id: InstanceID, tombstone: Tombstone)? {
        if let id = InstanceID(bytes: prefix) { return try await reader.tombstone(id).map { (id, $0) } }
        return try await session.store.tombstone(after: prefix).flatMap { $0.id.bytes.starts(with: prefix) ? $0 : nil }
    }
}
