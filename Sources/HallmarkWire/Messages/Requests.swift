package import Foundation

/// The body of a renewal. A registration includes one too, to prove that its client holds the key now.
package struct RenewRequest: Sendable, Codable {
    package var assertionData: String
    package var assertion: Data

    private enum CodingKeys: String, CodingKey {
        case assertionData = "assertion_data"
        case assertion
    }

    package init(assertionData: String, assertion: Data) {
        self.assertionData = assertionData
        self.assertion = assertion
    }

    package func validate() throws {
        try Limits.require(assertionData.utf8.count, atMost: Limits.signedText, for: "assertion_data")
        try Limits.require(assertion.count, atMost: Limits.assertion, for: "assertion")
    }
}

package struct RegisterRequest: Sendable, Codable {
    package var keyID: Data
    package var attestationData: String
    package var attestation: Data
    package var assertionData: String
    package var assertion: Data

    private enum CodingKeys: String, CodingKey {
        case keyID = "key_id"
        case attestationData = "attestation_data"
        case attestation
        case assertionData = "assertion_data"
        case assertion
    }

    package init(keyID: Data, attestationData: String, attestation: Data, renewal: RenewRequest) {
        self.keyID = keyID
        self.attestationData = attestationData
        self.attestation = attestation
        assertionData = renewal.assertionData
        assertion = renewal.assertion
    }

    package var renewal: RenewRequest { RenewRequest(assertionData: assertionData, assertion: assertion) }

    package func validate() throws {
        try Limits.require(attestationData.utf8.count, atMost: Limits.signedText, for: "attestation_data")
        try Limits.require(attestation.count, atMost: Limits.attestation, for: "attestation")
        try renewal.validate()
        try Self.validate(keyID: keyID)
    }

    package static func validate(keyID: Data) throws {
        guard keyID.count == 32 else {
            throw Problem(
                .malformed,
                "key_id must decode to 32 bytes, not \(keyID.count). Apple's key ID is base64 already: send it as it is."
            )
        }
    }
}
