package import Foundation
import HallmarkCrypto
import HallmarkWire

package struct KeyRequest: Sendable, Codable {
    package var name: String
    package var role: AccessKey.Role?
    /// Only a debug secret has an app and an expiry.
    package var appID: String?
    package var expiresIn: Int?

    private enum CodingKeys: String, CodingKey {
        case name, role
        case appID = "app_id"
        case expiresIn = "expires_in"
    }

    package init(name: String, role: AccessKey.Role?) {
        self.name = name
        self.role = role
    }
}

package struct KeySummary: Sendable, Codable {
    package let id: String
    package let name: String
    package let role: AccessKey.Role
    package let createdAt: Date
    package let appID: String?
    package let expiresAt: Date?
    /// Present only in the reply that creates the key.
    package var secret: String?

    private enum CodingKeys: String, CodingKey {
        case id, name, role, secret
        case createdAt = "created_at"
        case appID = "app_id"
        case expiresAt = "expires_at"
    }

    fileprivate init(_ key: AccessKey) {
        id = key.id
        name = key.name
        role = key.role
        createdAt = key.createdAt
        appID = key.appID
        expiresAt = key.expiresAt
    }
}

/// Creates and revokes API keys and debug secrets.
package struct KeyAdmin: Sendable {
    private let session: AdminSession
    private let appIDs: Set<String>

    private static let day = 86_400
    private static let firstKeyName = "first admin"

    package init(session: AdminSession, appIDs: Set<String>) {
        self.session = session
        self.appIDs = appIDs
    }

    package func list() async throws -> [KeySummary] { try await session.store.accessKeys().map(KeySummary.init) }

    package func createKey(_ request: KeyRequest) async throws -> KeySummary {
        guard let made = try await add(request, isFirst: false) else {
            throw Problem(
                .malformed, "There are \(AccessKey.limit) keys and debug secrets, which is the limit. Revoke some.")
        }
        return made
    }

    package func revokeKey(id: String) async throws -> KeySummary {
        let notFound = Problem(.notFound, "No key has that ID. `hallmark keys list` shows them.")
        guard let key = try await session.store.accessKeys().first(where: { $0.id == id }) else { throw notFound }
        guard try await session.apply(.removeKey(id: id), as: "revoke key", to: key.label) else { throw notFound }
        try await session.waitForReplicas()
        return KeySummary(key)
    }

    /// Creates an admin key and returns its secret, unless the store already has an admin key.
    package func createFirstAdminKey() async throws -> String? {
        try await add(KeyRequest(name: Self.firstKeyName, role: .admin), isFirst: true)?.secret
    }

    package func revokeFirstAdminKey() async throws {
        for key in try await list() where key.name == Self.firstKeyName && key.role == .admin {
            _ = try await revokeKey(id: key.id)
        }
    }

    private func add(_ request: KeyRequest, isFirst: Bool) async throws -> KeySummary? {
        try request.name.validateAsLabel("name", limit: 64)
        guard let role = request.role else {
            throw Problem(.malformed, "role must be backend, viewer, investigator or admin.")
        }
        if role == .viewer || role == .investigator {
            try await session.config.current(at: session.clock()).keyring.deployment.requireFinalized(
                for: "The role \(role.rawValue)")
        }
        // The prefix lets a secret scanner, or a person, tell what has leaked.
        let secret = "hallmark_\(role.rawValue)_\(try randomBytes(24).hex)"
        var key = AccessKey(
            hash: AccessKey.hash(of: secret), name: request.name, role: role, createdAt: session.clock())
        if role == .debug {
            try limit(debugSecret: &key, by: request)
        } else if request.appID != nil || request.expiresIn != nil {
            throw Problem(.malformed, "Only a debug secret has an app and an expiry. An API key has neither.")
        }
        guard try await session.apply(.addKey(key, isFirst: isFirst), as: "create \(role.rawValue) key", to: key.label)
        else {
            return nil
        }
        var summary = KeySummary(key)
        summary.secret = secret
        return summary
    }

    private func limit(debugSecret key: inout AccessKey, by request: KeyRequest) throws {
        guard let appID = request.appID, appIDs.contains(appID) else {
            throw Problem(
                .malformed,
                "app_id must be one of the service's apps: \(appIDs.sorted().joined(separator: ", ")).")
        }
        let lifetime = request.expiresIn ?? 90 * Self.day
        guard (1...366 * Self.day).contains(lifetime) else {
            throw Problem(.malformed, "expires_in must be from 1 second to 366 days, in seconds.")
        }
        key.appID = appID
        key.expiresAt = key.createdAt + TimeInterval(lifetime)
    }
}
