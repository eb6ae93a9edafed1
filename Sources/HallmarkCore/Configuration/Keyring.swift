import Foundation
import HallmarkCrypto
import HallmarkWire

/// A deployment's keys, decrypted: those that sign tokens, and those that sign challenges.
final class Keyring: Sendable {
    private struct Entry {
        let sealed: SealedSigningKey
        let key: SigningKey
        /// The encoded JWS header of its tokens.
        let header: String
        let retiresAt: Date
    }

    private struct CertifiedHeader: Encodable {
        let alg = "ES256"
        let typ: String
        let kid: String
        let x5c: [String]?
    }

    let deployment: Deployment
    let settings: KeyringSettings
    let challenges: Challenges
    let verificationKeys: VerificationKeys
    /// The master secret that the signing keys are sealed under.
    let secret: MasterSecret
    private let keys: [Entry]
    private let accountKey: SecretKey?

    /// A key is kept this long after its last token should have expired, because replicas' clocks differ.
    private static let retirementMargin: TimeInterval = 310

    /// Refuses a deployment that was made with other roots, or with none of the secrets.
    init(opening deployment: Deployment, with settings: KeyringSettings) throws {
        try settings.requireSameRoots(as: deployment)
        let secret = try settings.secret(thatOpens: deployment)
        self.secret = secret
        self.settings = settings
        self.deployment = deployment
        accountKey = try deployment.accountKey.map {
            try SecretKey(derivedFrom: secret.open(accountKey: $0), purpose: "hallmark accounts 1")
        }
        challenges = Challenges(
            key: secret.challengeKey, acceptedKeys: settings.secrets.map(\.challengeKey),
            generation: deployment.generation)
        // A key retires once its last token has expired, under the longest lifetime that any replica could have.
        let successors = deployment.signingKeys.dropFirst()
        let ends =
            successors.map { $0.signsFrom + TokenIssuer.longestLifetime + Self.retirementMargin } + [.distantFuture]
        keys = try zip(deployment.signingKeys, ends).map { sealed, end in
            Entry(
                sealed: sealed, key: try secret.open(sealed),
                header: try JWSHeader(alg: "ES256", typ: settings.tokenType, kid: sealed.id).encoded(), retiresAt: end)
        }
        verificationKeys = try VerificationKeys(
            keys.map { VerificationKeys.Key(id: $0.sealed.id, point: $0.key.point, retiresAt: $0.retiresAt) },
            isUnderTestRoot: deployment.testRootFingerprint != nil)
    }

    /// Changes when a backup is restored.
    var generation: Int { deployment.generation }

    var isUnderTestRoot: Bool { deployment.testRootFingerprint != nil }

    /// The `jti` of this generation's tokens starts with this. The random part is base64url, which has no dot.
    var tokenIDPrefix: String { generation == 0 ? "" : "\(generation)." }

    /// Nil if no account has ever been banned or erased.
    func account(named name: String) throws -> Account? { try accountKey.map { try Account(name, key: $0) } }

    /// Returns a token.
    func sign(_ claims: Data, at now: Date) async throws -> String {
        let entry = keys[currentIndex(at: now)]
        return try await sign(claims, under: entry.header, with: entry.key)
    }

    /// Returns a JWT for OAuth servers, with the key's certificate chain if it has one.
    func sign(_ claims: Data, as type: String, at now: Date) async throws -> String {
        let entry = keys[currentIndex(at: now)]
        let header = CertifiedHeader(typ: type, kid: entry.sealed.id, x5c: settings.chain(for: entry.key)?.encoded)
        return try await sign(claims, under: JSON.encode(header).base64URL, with: entry.key)
    }

    func currentAndLaterKeys(at now: Date) -> [SigningKey] { keys[currentIndex(at: now)...].map(\.key) }

    func hasKey(where matches: (SigningKey) -> Bool, notRetiredAt now: Date) -> Bool {
        keys.contains { now < $0.retiresAt && matches($0.key) }
    }

    /// The keys that have not retired, sealed under `newSecret`.
    func sealed(under newSecret: MasterSecret, at now: Date) throws -> [SealedSigningKey] {
        try keys.filter { now < $0.retiresAt }.map {
            try newSecret.seal($0.key, signingFrom: $0.sealed.signsFrom)
        }
    }

    private func currentIndex(at now: Date) -> Int { keys.lastIndex { $0.sealed.signsFrom <= now } ?? 0 }

    private func sign(_ claims: Data, under header: String, with key: SigningKey) async throws -> String {
        let signedPart = header + "." + claims.base64URL
        return try await signedPart + "." + key.sign(Data(utf8Of: signedPart), using: settings.hsm).base64URL
    }
}
