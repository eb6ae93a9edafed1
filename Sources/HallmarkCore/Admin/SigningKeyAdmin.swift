package import Foundation
import HallmarkCrypto
import HallmarkWire

/// A token-signing key, as operators see it.
package struct SigningKeySummary: Sendable, Codable {
    package let id: String
    package let signsFrom: Date

    private enum CodingKeys: String, CodingKey {
        case id = "kid"
        case signsFrom = "signs_from"
    }
}

/// Rotates the token-signing keys and the master secret.
package struct SigningKeyAdmin: Sendable {
    private let session: AdminSession
    /// The master secret, and then the new one if it is being replaced.
    private let secrets: [MasterSecret]
    private let sharedClock: SharedClock
    /// How long a new key is published before it signs.
    private let lead: TimeInterval
    private let replicas: ReplicaRegistry

    private static let signingKeyLimit = 16

    package init(
        session: AdminSession, secrets: [MasterSecret], sharedClock: SharedClock, lead: TimeInterval,
        replicas: ReplicaRegistry
    ) {
        self.session = session
        self.secrets = secrets
        self.sharedClock = sharedClock
        self.lead = lead
        self.replicas = replicas
    }

    /// Adds a key, which starts to sign once every backend has had time to fetch it. With `atOnce`, which is for a leaked
    /// key, the new key signs now and all earlier tokens are refused, on every replica, once this returns.
    package func rotateSigningKey(atOnce: Bool) async throws -> [SigningKeySummary] {
        let next = try await wantedKey()
        let keys = try await replaceSigningKeys(as: atOnce ? "replace signing key" : "rotate signing key") {
            keyring, now in
            if let label = next.hsmKey?.label,
                keyring.hasKey(where: { $0.id == next.id }, notRetiredAt: sharedClock.earliest)
            {
                throw Problem(
                    .malformed,
                    "The HSM's key \(label.quoted) is already a signing key. Make another key in the HSM, put its "
                        + "label in signing.key, restart the replicas, and rotate again.")
            }
            let kept = atOnce ? [] : try keyring.sealed(under: keyring.secret, at: sharedClock.earliest)
            guard kept.count < Self.signingKeyLimit else {
                throw Problem(.malformed, "\(kept.count) signing keys are still in use. Wait a day for some to retire.")
            }
            let start = atOnce ? now : now + lead
            // A key that a wrong clock dated in the future must not take over after this one, or delay it.
            let earlier = kept.enumerated().map { index, key in
                let latestStart = start - TimeInterval(kept.count - index)
                return SealedSigningKey(id: key.id, sealed: key.sealed, signsFrom: min(key.signsFrom, latestStart))
            }
            return try earlier + [keyring.secret.seal(next, signingFrom: start)]
        }
        if atOnce { try await session.waitForReplicas() }
        return keys
    }

    /// Seals the signing keys under the new master secret, which from then on signs challenges too.
    package func rotateMasterSecret() async throws -> [SigningKeySummary] {
        guard let new = secrets.dropFirst().last else {
            throw Problem(
                .malformed,
                "The service has no new master secret. First restart every replica with HALLMARK_NEW_SECRET set.")
        }
        try await replicas.requireAllHold(new)
        return try await replaceSigningKeys(as: "rotate master secret", resealingUnder: new) { keyring, _ in
            try keyring.sealed(under: new, at: sharedClock.earliest)
        }
    }

    private func wantedKey() async throws -> SigningKey {
        let hsm = session.config.lastKnown.keyring.settings.hsm
        try await replicas.requireSameSigningSetting()
        do { return try await .wanted(from: hsm) } catch let error as HSMError {
            throw Problem(.unavailable, "Nothing was changed. \(error)")
        }
    }

    private func replaceSigningKeys(
        as action: String, resealingUnder new: MasterSecret? = nil, _ make: (Keyring, Date) throws -> [SealedSigningKey]
    )
        async throws -> [SigningKeySummary]
    {
        let now = session.clock()
        let snapshot = try await session.config.reload(at: now)
        let keys = try make(snapshot.keyring, now)
        let accountKey = try snapshot.keyring.deployment.accountKey.flatMap {
            try new?.seal(accountKey: snapshot.keyring.secret.open(accountKey: $0))
        }
        guard
            try await session.apply(
                .replaceSigningKeys(keys, accountKey: accountKey, asOfRevision: snapshot.revision), as: action,
                to: keys.last?.id ?? "")
        else {
            throw Problem.unavailable
        }
        return keys.map { SigningKeySummary(id: $0.id, signsFrom: $0.signsFrom) }
    }
}
