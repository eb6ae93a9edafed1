package import Foundation
import HallmarkCrypto
import HallmarkWire

/// The holder of an API key.
package struct Caller: Sendable {
    /// How the audit trail names the caller.
    package let label: String
    package let role: AccessKey.Role

    package init(label: String, role: AccessKey.Role) {
        self.label = label
        self.role = role
    }
}

/// Authenticates backends, proxies and operators.
package struct APIKeyVerifier: Sendable {
    private let adminKey: AdminKey?
    private let config: ConfigCache
    private let cache: InstanceCache
    private let clock: @Sendable () -> Date

    package init(adminKey: AdminKey?, config: ConfigCache, cache: InstanceCache, clock: @escaping @Sendable () -> Date)
    {
        self.adminKey = adminKey
        self.config = config
        self.cache = cache
        self.clock = clock
    }

    /// Whether any admin key exists, as of the last read of the store.
    package var hasAdminKey: Bool {
        adminKey != nil || config.lastKnown.keysByHash.values.contains { $0.role == .admin }
    }

    /// An admin key works wherever a backend key does. A debug secret ships inside builds, so it is never accepted here.
    /// For a token-level check, the keys may come from memory, as that check's policy does.
    package func caller(
        holding secret: String?, needing role: AccessKey.Role, sentAs form: String, isTokenLevel: Bool = false
    ) async throws -> Caller {
        guard let secret, !secret.isEmpty else {
            throw Problem(
                .unauthorized, "This route needs an API key, sent as \(form). `hallmark keys create` makes one.")
        }
        // Only hashes are compared, so timing reveals nothing about a key.
        let hash = AccessKey.hash(of: secret)
        if hash == adminKey?.hash { return Caller(label: AdminKey.variable, role: .admin) }
        let snapshot = try await isTokenLevel ? snapshotForTokenCheck() : config.current(at: clock())
        guard let key = Self.apiKey(hash, in: snapshot) else {
            throw Problem(.unauthorized, "This API key is wrong, or has been revoked.")
        }
        guard key.role.mayAct(as: role) else {
            let roles = AccessKey.Role.allCases.filter { $0.mayAct(as: role) }.map(\.rawValue).joined(separator: ", ")
            throw Problem(.forbidden, "This key's role is \(key.role.rawValue). This route needs one of: \(roles).")
        }
        return Caller(label: key.label, role: key.role)
    }

    /// Whether this key could call a guard at the last read of the store. It works while the store is unreachable.
    package func wasLastKnownKey(_ secret: String?) -> Bool {
        guard let hash = secret.map(AccessKey.hash) else { return false }
        return hash == adminKey?.hash || Self.apiKey(hash, in: config.lastKnown)?.role.mayAct(as: .backend) == true
    }

    /// If the store fails, the check that follows decides whether `outage_grace` applies.
    private func snapshotForTokenCheck() async throws -> ConfigSnapshot {
        if let remembered = cache.rememberedConfig() { return remembered.snapshot }
        do { return try await config.current(at: clock()) } catch is StoreError { return config.lastKnown }
    }

    private static func apiKey(_ hash: Data, in snapshot: ConfigSnapshot) -> AccessKey? {
        snapshot.keysByHash[hash].flatMap { $0.role == .debug ? nil : $0 }
    }
}

/// The admin key that the environment sets.
package struct AdminKey: Sendable, Equatable {
    package static let variable = "HALLMARK_ADMIN_KEY"
    private static let minimumLength = 32

    let hash: Data

    package init(_ text: String) throws {
        let key = text.trimmed
        let unusable = StartError(
            "\(Self.variable) must be at least \(Self.minimumLength) ASCII characters, with no spaces. "
                + "Make one with: openssl rand -hex 32")
        guard key.count >= Self.minimumLength else { throw unusable }
        guard key.isVisibleASCII else { throw unusable }
        hash = AccessKey.hash(of: key)
    }
}
