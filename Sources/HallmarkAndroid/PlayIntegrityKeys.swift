package import Foundation
package import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// One app's response encryption keys, which open its classic Play Integrity tokens without a call to Google.
package struct PlayIntegrityKeys: Sendable, Equatable {
    /// Names the key that is wrong, and never holds any of it.
    package struct KeyError: Error, Equatable, CustomStringConvertible {
        package let description: String
    }

    private let decryptionKey: AESKey
    private let verificationPoint: Data

    /// A token takes one or two kilobytes.
    package static let tokenLimit = 8 * 1024
    /// How far Google's clock may be from ours. The nonce, and not the time, is what makes a token fresh.
    private static let clockSkew: TimeInterval = 300

    /// Each key is in base64, as the Play Console gives it. Line breaks and spaces are ignored.
    package init(decryptionKey: String, verificationKey: String) throws {
        guard let secret = Self.bytes(of: decryptionKey).flatMap({ try? AESKey(bytes: $0) }) else {
            throw KeyError(description: "The decryption key must be 32 bytes in base64, which is 44 characters.")
        }
        guard let point = Self.bytes(of: verificationKey).flatMap(Self.point) else {
            throw KeyError(description: "The verification key must be a P-256 public key in base64, which starts MFkw.")
        }
        self.decryptionKey = secret
        verificationPoint = point
    }

    /// A token that is missing or fails a check gives a result like any other, and policy decides what follows.
    ///
    /// - Parameters:
    ///   - nonce: The bytes that the app gave Play, in base64url, as its nonce.
    ///   - issuedAfter: The earliest time at which the app could have known the nonce.
    package func result(of token: String?, packageName: String, nonce: Data, at now: Date, issuedAfter: Date)
        -> PlayIntegrityResult
    {
        guard let token, !token.isEmpty else { return PlayIntegrityResult(.missing) }
        do {
            let verdict = try open(token)
            try verdict.require(packageName: packageName)
            try verdict.require(nonce: nonce)
            try verdict.requireIssued(from: issuedAfter - Self.clockSkew, to: now + Self.clockSkew)
            return verdict.result
        } catch {
            return PlayIntegrityResult(.invalid, reason: error.rawValue)
        }
    }

    private func open(_ token: String) throws(PlayIntegrityFault) -> PlayIntegrityVerdict {
        guard token.utf8.count <= Self.tokenLimit else { throw .tooLarge }
        guard let outer = try? JWE(parsing: Data(utf8Of: token), name: "The token") else { throw .notClassic }
        guard let plaintext = try? outer.plaintext(using: decryptionKey) else { throw .notDecrypted }
        guard let inner = try? JWS(parsing: plaintext, name: "The token") else { throw .notSigned }
        guard (try? inner.isSigned(by: PublicKey(point: verificationPoint))) == true else { throw .notSigned }
        return try PlayIntegrityVerdict(parsing: inner.payload)
    }

    private static func bytes(of text: String) -> Data? { try? Data(anyBase64: text.filter { !$0.isWhitespace }) }

    private static func point(in publicKeyInfo: Data) -> Data? {
        guard let point = PublicKey.point(inInfo: publicKeyInfo) else { return nil }
        return try? PublicKey(point: point).point
    }
}

/// Why a token is invalid. The text is stored with the instance, so it holds nothing that the client wrote.
enum PlayIntegrityFault: String, Error {
    case tooLarge = "It is too long to be a Play Integrity token."
    case notClassic = "It is not a classic token. Only Google can open a standard one."
    case notDecrypted = "The decryption key does not open it. Compare that key with the Play Console's."
    case notSigned = "The verification key did not sign it. Compare that key with the Play Console's."
    case unreadable = "Its verdict cannot be read."
    case wrongPackage = "It is for another package."
    case wrongNonce = "It is for another nonce. The nonce must be the SHA-256 of attestation_data, in base64url."
    case stale = "It is older than its challenge."
    case fromTheFuture = "It is dated in the future. Check the service's clock."
}
