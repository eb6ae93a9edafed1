public import Foundation
import HallmarkCrypto

/// The bytes that the app passed to Apple as `clientDataHash`.
///
/// It is a type of its own because the commonest mistake is to hash a challenge twice, or not at all.
public struct ClientDataHash: Sendable, Hashable {
    package let bytes: Data

    /// For an app that passed the SHA-256 of `clientData`, as Apple advises. The client data is the challenge,
    /// or a request that holds it, byte for byte as received.
    public static func sha256(of clientData: Data) -> ClientDataHash {
        ClientDataHash(bytes: HallmarkCrypto.sha256(clientData))
    }

    /// For an app that passed exactly these bytes. Compute them yourself: a hash that the client supplies
    /// proves nothing about your challenge.
    public static func exactly(_ bytes: Data) -> ClientDataHash { ClientDataHash(bytes: bytes) }
}
