import Foundation
import HallmarkCrypto
import HallmarkWire

/// A P-256 key that signs tokens, client attestations and token status lists.
enum SigningKey: Sendable {
    case inDatabase(PrivateKey)
    case inHSM(HSMKey)

    /// The key that the settings ask for: the one that `signing.key` names, or else a new one for the database.
    static func wanted(from hsm: (any HSM)?) async throws -> SigningKey {
        guard let hsm, let label = hsm.wantedKeyLabel else { return .inDatabase(try PrivateKey()) }
        return .inHSM(try await hsm.examineKey(labelled: label).key)
    }

    /// The public key, as an uncompressed point.
    var point: Data {
        switch self {
        case .inDatabase(let key): key.point
        case .inHSM(let key): key.point
        }
    }

    var id: String { JWK(point: point).thumbprint }

    var hsmKey: HSMKey? { if case .inHSM(let key) = self { key } else { nil } }

    /// Returns the ES256 signature: r and s, of 32 bytes each.
    func sign(_ message: Data, using hsm: (any HSM)?) async throws -> Data {
        switch self {
        case .inDatabase(let key):
            return try key.rawSignature(over: message)
        case .inHSM(let key):
            guard let hsm else {
                throw HSMError("The signing key \(key.label.quoted) is in an HSM, but signing is not set. Set it.")
            }
            return try await hsm.sign(message, with: key)
        }
    }
}
