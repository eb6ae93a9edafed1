package import Foundation
package import HallmarkWire

/// One version of the policy, as it was written.
package struct PolicyText: Sendable, Codable {
    package let version: Int
    package let source: String

    private enum CodingKeys: String, CodingKey { case version, source }
}

/// Reads, applies and rolls back the policy.
package struct PolicyAdmin: Sendable {
    let session: AdminSession
    let scope: PolicyScope
    let usage: any UsageStore

    package init(session: AdminSession, scope: PolicyScope, usage: any UsageStore) {
        self.session = session
        self.scope = scope
        self.usage = usage
    }

    /// With no version, this returns the policy in force.
    package func text(version asked: Int? = nil) async throws -> PolicyText {
        let version = if let asked { asked } else { try await newestPolicyVersion() }
        guard let source = version == 0 ? "{}" : try await session.store.policySource(version: version) else {
            throw Problem(.notFound, "The policy has no version \(version). `hallmark policy history` lists them.")
        }
        return PolicyText(version: version, source: source)
    }

    package func history(before: Int, limit: Int) async throws -> [PolicyRecord] {
        try await session.store.policyHistory(before: before, limit: limit)
    }

    /// Puts a policy in force, or refuses it whole. If that text is in force already, this returns its version.
    /// - Parameters:
    ///   - source: The document, as it was written.
    ///   - expected: The version that it must replace, or nil for any.
    ///   - force: Whether to apply it even if it would lock users out.
    ///   - note: A comment to keep in the history.
    package func apply(policy source: Data, replacing expected: Int?, force: Bool, note: String) async throws
        -> PolicyRecord
    {
        if !note.isEmpty { try note.validateAsLabel("note", limit: 256) }
        let lockOut = try await checked(source).lockOut(in: scope)
        if let lockOut, !force { throw Problem(.wouldLockOut, lockOut) }
        let text = String(decoding: source.withoutByteOrderMark, as: UTF8.self)
        // With no expected version, this retries if another admin applies a policy first.
        for _ in 0..<(expected == nil ? 5 : 1) {
            let inForce = try await newestRecord()
            let newest = inForce?.version ?? 0
            guard expected ?? newest == newest else { break }
            if let inForce, try await self.text(version: newest).source == text { return inForce }
            let record = PolicyRecord(
                version: newest + 1, time: session.clock(), actor: session.caller.label, note: note)
            let action = lockOut == nil ? "apply policy" : "force policy"
            let subject = "version \(record.version)" + (note.isEmpty ? "" : ": \(note)")
            if try await session.apply(.addPolicy(record, source: text), as: action, to: subject) { return record }
        }
        throw Problem(
            .policyChanged, "Someone has changed the policy since you read it. Read it again, and repeat your change.")
    }

    /// Applies an old version again, as a new one. The default is the version before the one in force.
    package func rollBack(to asked: Int?, replacing expected: Int? = nil, force: Bool) async throws -> PolicyRecord {
        guard let newest = try await newestRecord() else {
            throw Problem(.notFound, "No policy has been applied, so there is nothing to roll back.")
        }
        let old = try await text(version: asked ?? newest.versionBeforeChange())
        if asked == nil, try await text(version: newest.version).source == old.source {
            throw PolicyRecord.needsVersion(because: "Versions \(old.version) and \(newest.version) are the same")
        }
        return try await apply(
            policy: Data(old.source.utf8), replacing: expected ?? newest.version, force: force,
            note: PolicyRecord.rollbackNote + String(old.version))
    }

    package func document(of text: PolicyText) async throws -> JSONValue {
        try await session.config.policies.inBackground { try Policy.document(in: Data(text.source.utf8)) }.get()
    }

    func checked(_ source: Data) async throws -> Policy {
        let policy = try await session.config.policies.inBackground { try Policy(parsing: source) }.get()
        try await requireNoNewUnknownNames(in: policy, source: source)
        try await session.config.policies.requireReadableByAllReplicas(source, of: session.store.deployment())
        return policy
    }

    /// Removing a guard or an app from the settings must not stop an edit of the policy in force, or a rollback.
    private func requireNoNewUnknownNames(in policy: Policy, source: Data) async throws {
        guard policy.warning(in: scope) != nil else { return }
        let text = String(decoding: source.withoutByteOrderMark, as: UTF8.self)
        if try await session.store.hasPolicy(source: text) { return }
        try await policy.requireKnownNames(in: scope, orIn: session.config.reload(at: session.clock()).policy)
    }

    private func newestRecord() async throws -> PolicyRecord? { try await history(before: .max, limit: 1).first }

    private func newestPolicyVersion() async throws -> Int { try await newestRecord()?.version ?? 0 }
}
