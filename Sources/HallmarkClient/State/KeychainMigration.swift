import Foundation
import HallmarkWire

/// Copies the key record that version 0.1.0 saved in the Keychain, under a name with no bundle ID.
///
/// With Keychain Sharing that item may belong to another app, which may still use it. So it is copied only if it
/// is this app's, and it is never changed or deleted.
struct KeychainMigration: Sendable {
    private struct Claims: Decodable {
        let aud: String
    }

    let legacyRecord: Saved<KeyRecord>
    /// Stops the old item from being copied again after `forget()` has emptied the new one.
    let isForgotten: Saved<Bool>

    /// Returns the old record if it may still be copied.
    func candidate(for keys: KeyManager) throws -> KeyRecord? {
        guard try keys.record.load() == KeyRecord() else { return nil }
        let legacy = try legacyRecord.load()
        guard legacy != KeyRecord() else { return nil }
        guard try !isForgotten.load() else { return nil }
        return legacy
    }

    /// Returns the record that it copied, or nil if it copied nothing.
    func run(for keys: KeyManager) async throws -> KeyRecord? {
        guard let legacy = try candidate(for: keys) else { return nil }
        let copy = try await ownedPart(of: legacy, keys)
        guard copy != KeyRecord() else { return nil }
        return try keys.record.update { record in
            if record == KeyRecord() { record = copy }
            return record
        }
    }

    func forget() throws {
        guard try legacyRecord.load() != KeyRecord() else { return }
        try isForgotten.update { $0 = true }
    }

    private func ownedPart(of legacy: KeyRecord, _ keys: KeyManager) async throws -> KeyRecord {
        let app = keys.dependencies.app
        if let token = legacy.token, Self.bundleID(in: token) == app.hostBundleID { return legacy }
        // The other proof of ownership needs App Attest, which an extension must not use on the app's key.
        guard !app.isExtension else { return KeyRecord() }

        var owned = KeyRecord()
        // A pending key that this copy of the app never sent to Apple costs nothing to make again.
        if let pending = legacy.pending,
            try keys.dependencies.installState.load().hasCharged(keyHash: pending.key.keyHash)
        {
            owned.pending = pending
        }
        guard let key = legacy.enrolled else { return owned }
        do {
            // Only the app that made a key can assert with it. This assertion never leaves the phone.
            _ = try await keys.makeAttestKey(for: key).assertion(over: Data("Hallmark key ownership".utf8))
            owned.enrolled = key
            owned.enrolled?.health.recordSuccess(at: .assert)
            owned.token = legacy.token
        } catch let error as HallmarkError {
            // A temporary failure must not cost the key. Without its token, the key still has to pass a renewal.
            if !error.meansInvalidKey { owned.enrolled = key }
        }
        return owned
    }

    /// Reads the bundle ID from a service token's audience, `TEAM.bundle.id`, which may end in `#kind`.
    private static func bundleID(in token: CachedToken) -> String? {
        let segments = token.value.split(separator: ".")
        guard segments.count == 3 else { return nil }
        guard let claims = try? JSON.decode(Claims.self, from: Data(anyBase64: segments[1]), name: "The token") else {
            return nil
        }
        return String(claims.aud.prefix { $0 != "#" }.drop { $0 != "." }.dropFirst())
    }
}
