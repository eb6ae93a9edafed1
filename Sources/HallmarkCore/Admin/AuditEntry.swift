package import Foundation
import HallmarkCrypto
import HallmarkWire

/// Who changed what, and when.
package struct AuditEntry: Sendable, Equatable, Codable {
    /// The store assigns the number.
    package var number = 0
    package let time: Date
    package let actor: String
    package let action: String
    package let subject: String
    package var reason: String?

    private enum CodingKeys: String, CodingKey { case number, time, actor, action, subject, reason }

    package init(time: Date, actor: String, action: String, subject: String, reason: String? = nil) {
        self.time = time
        self.actor = actor
        self.action = action
        self.subject = subject
        self.reason = reason
    }

    static func validate(reason: String?) throws { try reason?.validateAsLabel("reason", limit: 512) }
}

/// An entry must match all that are set.
package struct AuditFilter: Sendable {
    package var subject: String?
    package var action: String?
    /// A key's name or its ID.
    package var actor: String?
    package var since = Date.distantPast
    package var until = Date.distantFuture

    package init(subject: String? = nil) { self.subject = subject }
}

extension AdminSession {
    /// With an account, this gives the entries about the account, and about the first 100 of its instances.
    package func auditTrail(
        matching filter: AuditFilter = AuditFilter(), account: String? = nil, before: Int, limit: Int
    )
        async throws -> [AuditEntry]
    {
        for (name, text) in [
            "subject": filter.subject, "action": filter.action, "key": filter.actor, "account": account,
        ] {
            try text?.validateAsLabel(name, limit: 512)
        }
        guard let account else { return try await store.auditTrail(matching: filter, before: before, limit: limit) }
        var subjects = try await store.instances(after: Data(), account: account, limit: 100).map(\.id.keyHash)
        if let known = try await config.current(at: clock()).keyring.account(named: account) {
            subjects.append(known.label)
        }
        var entries: [AuditEntry] = []
        for subject in subjects where filter.subject ?? subject == subject {
            var narrowed = filter
            narrowed.subject = subject
            entries += try await store.auditTrail(matching: narrowed, before: before, limit: limit)
        }
        return Array(entries.sorted { $0.number > $1.number }.prefix(limit))
    }
}
