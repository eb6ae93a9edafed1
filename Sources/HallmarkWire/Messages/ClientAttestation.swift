/// What an auth key signs to get an OAuth client attestation for another key.
package struct ClientAttestationRequest: Sendable, Codable {
    private var type = TextType.clientAttestation.rawValue
    package let service: String
    package let challenge: String
    package let instanceID: String
    package let key: JWK

    private enum CodingKeys: String, CodingKey {
        case type, service, challenge, key
        case instanceID = "instance_id"
    }

    package init(service: String, challenge: String, instanceID: String, key: JWK) {
        self.service = service
        self.challenge = challenge
        self.instanceID = instanceID
        self.key = key
    }

    package func validate() throws { try TextType.clientAttestation.require(of: type, in: "The JWS payload") }
}

package struct ClientAttestationReply: Sendable, Codable {
    package let clientAttestation: String
    package let expiresIn: Int

    private enum CodingKeys: String, CodingKey {
        case clientAttestation = "client_attestation"
        case expiresIn = "expires_in"
    }

    package init(clientAttestation: String, expiresIn: Int) {
        self.clientAttestation = clientAttestation
        self.expiresIn = expiresIn
    }
}
