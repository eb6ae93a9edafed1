package import Foundation

/// Makes the two headers with which a wallet presents one client attestation to an OAuth server.
package struct ClientAttestationHeaders: Sendable {
    private struct Subject: Decodable {
        let sub: String
    }

    private struct ProofClaims: Encodable {
        /// The draft has dropped this claim, but servers that follow an earlier one require it.
        let iss: String
        let aud: String
        let jti: String
        let iat: Int64
        let challenge: String?
    }

    private let attestation: String
    private let clientID: String

    /// Throws `malformed` unless the attestation is a JWT that names a client, and is safe in a header.
    package init(attestation: String) throws {
        let parts = attestation.split(separator: ".", omittingEmptySubsequences: false)
        let notJWT = Problem(.malformed, "The client attestation is not a JWT.")
        guard parts.count == 3 else { throw notJWT }
        guard attestation.isVisibleASCII else { throw notJWT }
        guard let payload = try? Data(anyBase64: String(parts[1])) else { throw notJWT }
        self.attestation = attestation
        clientID = try JSON.decode(Subject.self, from: payload, name: "The client attestation").sub
    }

    /// `sign` uses the attested key, and `time` is in Unix seconds.
    package func make(for server: String, challenge: String?, at time: Int64, sign: (Data) throws -> Data) throws
        -> [String: String]
    {
        let claims = ProofClaims(iss: clientID, aud: server, jti: UUID().uuidString, iat: time, challenge: challenge)
        let proof = try JWSHeader(alg: "ES256", typ: JWSType.clientAttestationProof)
            .compactJWS(of: JSON.encode(claims), sign: sign)
        return [HeaderName.clientAttestation: attestation, HeaderName.clientAttestationProof: proof]
    }
}
