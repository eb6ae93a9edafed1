public import Foundation
package import HallmarkCrypto
import HallmarkWire

/// Emulates the Keystore of one Android phone. Its chains have the form of real ones, but they lead to a
/// ``TestAuthority``, so a verifier that trusts Google refuses them.
///
/// Its encoded form holds private keys.
public final class TestAndroidPhone: Sendable, Codable {
    /// A key that the phone has made and attested.
    public struct Key: Sendable {
        /// What `getCertificateChain` would return: certificates in DER, from the leaf to the root.
        public let chain: [Data]
        package let privateKey: PrivateKey

        /// An uncompressed P-256 point of 65 bytes.
        public var publicKey: Data { privateKey.point }

        /// What `SHA256withECDSA` would return: a signature in DER.
        public func sign(_ message: Data) throws -> Data { try privateKey.sign(message) }
    }

    /// The signer of the app, unless ``Facts/signers`` is changed. It is the same for every phone.
    public static let defaultSigner = sha256(Data("Hallmark's emulated Android app".utf8))

    private let issuers: AndroidIssuers
    private let currentFacts: Locked<Facts>

    private enum CodingKeys: String, CodingKey {
        case facts, issuers
    }

    /// Makes a locked, verified and remotely provisioned phone, which runs the app `packageName`.
    public init(packageName: String, authority: TestAuthority) throws {
        issuers = try AndroidIssuers(root: authority.root)
        currentFacts = Locked(try Facts(packageName: packageName))
    }

    /// Reads a phone that was encoded.
    public init(from decoder: any Decoder) throws {
        let values = try decoder.container(keyedBy: CodingKeys.self)
        issuers = try values.decode(AndroidIssuers.self, forKey: .issuers)
        currentFacts = Locked(try values.decode(Facts.self, forKey: .facts))
    }

    /// Writes the phone's facts, and the keys of its intermediates.
    public func encode(to encoder: any Encoder) throws {
        var values = encoder.container(keyedBy: CodingKeys.self)
        try values.encode(issuers, forKey: .issuers)
        try values.encode(facts, forKey: .facts)
    }

    /// What the phone certifies about each key that it makes from now on.
    public var facts: Facts {
        get { currentFacts.withLock { $0 } }
        set { currentFacts.withLock { $0 = newValue } }
    }

    /// Makes a key at the time `now`, as `generateKeyPair` does after `setAttestationChallenge(challenge)`.
    ///
    /// Throws if the OS version or a serial in ``facts`` is not in its documented form.
    public func makeKey(challenge: Data, flaw: AndroidFlaw? = nil, at now: Date = Date()) throws -> Key {
        let key = try PrivateKey()
        return Key(chain: try chain(for: key, challenge: challenge, flaw: flaw, at: now), privateKey: key)
    }

    /// Attests a key that exists already, which no real phone can do.
    package func chain(for key: PrivateKey, challenge: Data, flaw: AndroidFlaw? = nil, at now: Date = Date()) throws
        -> [Data]
    {
        try ChainBuilder(facts: facts, issuers: issuers, flaw: flaw, now: now).chain(for: key, challenge: challenge)
    }
}
