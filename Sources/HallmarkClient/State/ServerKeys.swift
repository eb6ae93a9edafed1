import Foundation
import HallmarkWire

/// One account's keys for OAuth servers. Each server has its own, so that two servers cannot link their users.
///
/// A key outlives the App Attest key, because a server binds its refresh tokens to it.
struct ServerKeys: Sendable {
    struct Entry: Sendable, Codable, Equatable {
        let key: AuthKey
        var attestedAt: Date
        var health = KeyHealth()

        private enum CodingKeys: String, CodingKey {
            case key, attestedAt, health
        }
    }

    private let saved: Saved<[String: Entry]>
    private let dependencies: Dependencies

    private static let limit = 100

    init(account: String?, dependencies: Dependencies) {
        self.dependencies = dependencies
        saved = dependencies.serverKeys(of: account)
    }

    /// Returns the server's key, and makes one if it has none. Past the limit, the least recently attested key goes.
    func keyToAttest(for server: String) throws -> AuthKey {
        try saved.update { entries in
            let now = dependencies.clock.now
            var entry = try entries.removeValue(forKey: server) ?? Entry(key: makeKey(), attestedAt: now)
            entry.attestedAt = now
            if entries.count >= Self.limit, let oldest = entries.min(by: { $0.value.attestedAt < $1.value.attestedAt })
            {
                entries[oldest.key] = nil
            }
            entries[server] = entry
            return entry.key
        }
    }

    func signature(by key: AuthKey, of server: String, over message: Data) throws -> Data {
        do {
            let signature = try dependencies.platform.sign(message, with: key)
            saved.updateOrReport { $0[server]?.health.recordSuccess(at: .sign) }
            return signature
        } catch {
            throw dependencies.events.record(HallmarkError(error, at: .sign))
        }
    }

    /// Records a failure to sign. If that shows the key to be dead, deletes the key and returns true.
    func deleteIfDead(keyOf server: String, after error: HallmarkError) throws -> Bool {
        try saved.update { entries in
            let isDead = entries[server]?.health.shouldReplace(after: error, at: dependencies.clock.now) ?? true
            if isDead { entries[server] = nil }
            return isDead
        }
    }

    func forget() throws { try saved.update { $0 = [:] } }

    private func makeKey() throws -> AuthKey {
        do { return try dependencies.platform.makeAuthKey() } catch {
            throw dependencies.events.record(HallmarkError(error, at: .generateKey))
        }
    }
}
