package import Foundation
import HallmarkWire

/// Checks the keys that sign now or will sign, against the HSM and the settings.
package struct SigningCheck: Sendable {
    private let keyring: Keyring
    private let keys: [SigningKey]
    private let now: Date

    private static let expiryNotice: TimeInterval = 30 * 86_400

    init(_ keyring: Keyring, at now: Date) {
        self.keyring = keyring
        self.now = now
        keys = keyring.currentAndLaterKeys(at: now)
    }

    package init(_ deployment: Deployment, with settings: KeyringSettings, at now: Date) throws {
        try self.init(Keyring(opening: deployment, with: settings), at: now)
    }

    /// Makes one signature with each key that is in an HSM.
    package func requireEachSigns() async throws {
        for key in keys where key.hsmKey != nil {
            _ = try await key.sign(HSMKey.checkMessage, using: keyring.settings.hsm)
        }
    }

    package var hsmLabels: [String] { keys.compactMap(\.hsmKey?.label) }

    /// Each ends with the fix.
    package var warnings: [String] { rotationWarnings + keys.compactMap(certificateWarning) }

    private var rotationWarnings: [String] {
        guard let hsm = keyring.settings.hsm, hsm.wantedKeyLabel != keys.last?.hsmKey?.label else { return [] }
        if let label = hsm.wantedKeyLabel, keyring.hasKey(where: { $0.hsmKey?.label == label }, notRetiredAt: now) {
            return [
                "signing.key names \(label.quoted), which a rotation has replaced. Name the newest key, or a new one."
            ]
        }
        let wanted = hsm.wantedKeyLabel.map { "the HSM's key \($0.quoted)" } ?? "a key in the database"
        return ["The settings ask for \(wanted), but another key signs. Run `hallmark rotate signing-key`."]
    }

    private func certificateWarning(for key: SigningKey) -> String? {
        guard !keyring.settings.chains.isEmpty else { return nil }
        guard let chain = keyring.settings.chain(for: key) else {
            return
                "The signing key \(key.id) has no chain, so its attestations lack x5c. Add one to signing_certificates."
        }
        guard chain.expiresAt < now + Self.expiryNotice else { return nil }
        return "The chain of the signing key \(key.id) is valid only until \(chain.expiresAt.rfc3339). Renew it."
    }
}

extension ConfigSnapshot {
    package func signingCheck(at now: Date) -> SigningCheck { SigningCheck(keyring, at: now) }
}
