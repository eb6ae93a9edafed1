package import Foundation
package import HallmarkCrypto
import HallmarkWire

/// What an emulated app keeps for one OAuth server.
package struct EmulatedWallet: Sendable, Codable {
    package let key: PrivateKey
    package var attestation: String?
    /// In Unix seconds.
    package var expiresAt: Int64 = 0

    private enum CodingKeys: String, CodingKey {
        case key, attestation, expiresAt
    }

    package init() throws { key = try PrivateKey() }

    /// Nil if there is no attestation, or it has expired.
    package func headers(for server: String, challenge: String?, at now: Date) throws -> [String: String]? {
        guard let attestation, now.unixSeconds < expiresAt else { return nil }
        return try ClientAttestationHeaders(attestation: attestation)
            .make(for: server, challenge: challenge, at: now.unixSeconds, sign: key.rawSignature)
    }
}

extension AnyEmulatedApp {
    package func clientAttestationRequest(for key: PrivateKey, service: String, challenge: String) throws
        -> GrantRequest
    {
        let request = ClientAttestationRequest(
            service: service, challenge: challenge, instanceID: instanceID.hex, key: JWK(point: key.point))
        return try GrantRequest(request, for: Route.clientAttestations, signedBy: authKey)
    }
}
