public import Foundation
public import HallmarkWire

/// A token that the service signed. Only a successful verification creates one.
public struct VerifiedToken: Sendable {
    /// The instance ID. For a `debug` token it stands for the secret, and for `device_check` it is random.
    public let subject: String
    /// The app that it was issued to.
    public let appID: String
    /// How much it proves.
    public let kind: TokenKind
    /// The findings that policy flagged when it was issued, such as `signal:debugger`.
    public let flags: [String]
    /// When it expires.
    public let expiresAt: Date
    /// The instance's auth key, if it has one, as an uncompressed P-256 point of 65 bytes.
    public let authKey: Data?

    package let id: String
    package let keyID: String
    /// Its `iat`.
    package let issuedAt: Int64
    let hash: Data

    /// False for a copy that has dropped what a proof is checked against. Such a copy accepts no proof.
    package var hasProofFields: Bool { !hash.isEmpty }

    /// A copy for a cache. `shared` returns an equal string whose storage other copies use too.
    package func compacted(keepingProofFields keeps: Bool, shared: (String) -> String) -> VerifiedToken {
        VerifiedToken(
            subject: subject, appID: shared(appID), kind: kind, flags: flags, expiresAt: expiresAt,
            authKey: keeps ? authKey : nil, id: keeps ? id : "", keyID: shared(keyID), issuedAt: issuedAt,
            hash: keeps ? hash : Data())
    }

    package func requireUnexpired(at now: Date) throws {
        guard now < expiresAt else {
            throw VerificationError(.tokenExpired, "The token expired at \(expiresAt.rfc3339). Get a new one.")
        }
    }
}
