import Foundation
package import HallmarkCrypto
import HallmarkWire

/// The one secret that an operator keeps. Only keys derived from it stay in memory.
package struct MasterSecret: Sendable {
    let challengeKey: SecretKey
    let sealingKey: SecretKey
    /// Lets replicas compare their secrets without revealing them.
    let fingerprint: String
    /// The variable or file that it came from, for messages.
    let source: String

    private static let minimumLength = 32
    private static let accountKeyLabel = Data("account key".utf8)

    /// White space around `text` is ignored, so a file and a variable give the same secret.
    package init(_ text: String, source: String) throws {
        guard text.trimmed.count >= Self.minimumLength else {
            throw StartError(
                "The master secret in \(source) must have at least \(Self.minimumLength) characters. "
                    + "Make one with: openssl rand -base64 32")
        }
        // These labels are part of the stored format.
        challengeKey = try SecretKey(derivedFrom: Data(text.trimmed.utf8), purpose: "hallmark challenges 1")
        sealingKey = try SecretKey(derivedFrom: Data(text.trimmed.utf8), purpose: "hallmark signing keys 1")
        let fingerprintKey = try SecretKey(derivedFrom: Data(text.trimmed.utf8), purpose: "hallmark fingerprint 1")
        fingerprint = try fingerprintKey.tag(for: Data("fingerprint".utf8)).prefix(16).base64URL
        self.source = source
    }

    /// An HSM's public key is sealed too, so that whoever can write to the database cannot add a key to the key set.
    func seal(_ key: SigningKey, signingFrom time: Date) throws -> SealedSigningKey {
        let sealed =
            switch key {
            case .inDatabase(let inner): try sealingKey.seal(inner.der(), label: Data(key.id.utf8))
            case .inHSM(let inner): try sealingKey.seal(JSON.encode(inner), label: Self.label(ofHSMKey: key.id))
            }
        return SealedSigningKey(id: key.id, sealed: sealed, signsFrom: time)
    }

    func seal(accountKey: Data) throws -> Data { try sealingKey.seal(accountKey, label: Self.accountKeyLabel) }

    func open(accountKey sealed: Data) throws -> Data { try sealingKey.open(sealed, label: Self.accountKeyLabel) }

    func open(_ key: SealedSigningKey) throws -> SigningKey {
        if let json = try? sealingKey.open(key.sealed, label: Self.label(ofHSMKey: key.id)) {
            return .inHSM(try JSON.decode(HSMKey.self, from: json, name: "The HSM's key"))
        }
        return .inDatabase(try privateKey(in: key))
    }

    /// Throws for a key that is in an HSM.
    package func privateKey(in key: SealedSigningKey) throws -> PrivateKey {
        try PrivateKey(der: sealingKey.open(key.sealed, label: Data(key.id.utf8)))
    }

    private static func label(ofHSMKey id: String) -> Data { Data("hsm key \(id)".utf8) }
}
