package import Foundation
package import HallmarkCrypto
package import HallmarkTesting
package import HallmarkWire

/// A request for a grant, ready to send, or to send again.
package struct GrantRequest: Sendable {
    package let path: String
    package let contentType: String
    package let body: Data
}

extension GrantRequest {
    init(_ request: some Encodable, for path: String, signedBy authKey: PrivateKey?) throws {
        let json = try JSON.encode(request)
        let jws = try authKey.map { try JWS.sign(json, type: JWSType.possession, with: $0) }
        self.init(
            path: path, contentType: jws == nil ? MediaType.json : MediaType.jwt,
            body: jws.map { Data($0.utf8) } ?? json)
    }
}

/// An app on an emulated phone: the client's side of the protocol, without the SDK's retries and recovery.
package struct EmulatedApp: Sendable, Codable {
    package var phone: TestPhone
    package var authKey: PrivateKey?
    package var model = "iPhone17,1"
    package var appVersion = "1.0"
    package var signals: [String] = []

    private enum CodingKeys: String, CodingKey {
        case phone, authKey, model, appVersion, signals
    }

    package init(phone: TestPhone, authKey: PrivateKey?) {
        self.phone = phone
        self.authKey = authKey
    }

    package var instanceID: InstanceID { InstanceID(keyID: phone.keyID) }

    package var device: Device {
        Device(
            model: model, os: phone.isMac ? "macOS" : "iOS", osVersion: phone.osVersion, osBuild: phone.osBuild,
            appVersion: appVersion)
    }

    package mutating func registration(
        service: String, challenge: String, account: String? = nil, flaw: Flaw? = nil, at now: Date = Date()
    ) throws -> GrantRequest {
        let text = try JSON.text(
            AttestationText(
                service: service, challenge: challenge, authKey: authKey.map { JWK(point: $0.point) }, account: account)
        )
        let request = RegisterRequest(
            keyID: phone.keyID, attestationData: text,
            attestation: try phone.attest(clientDataHash: sha256(Data(text.utf8)), flaw: flaw, at: now),
            renewal: try signedAssertion(.register, service: service, challenge: challenge, flaw: flaw))
        return try grantRequest(request, for: Route.register)
    }

    package mutating func renewal(service: String, challenge: String, flaw: Flaw? = nil) throws -> GrantRequest {
        try grantRequest(signedAssertion(.renew, service: service, challenge: challenge, flaw: flaw), for: Route.renew)
    }

    private mutating func signedAssertion(_ type: TextType, service: String, challenge: String, flaw: Flaw?) throws
        -> RenewRequest
    {
        let text = try JSON.text(
            AssertionText(
                type, service: service, challenge: challenge, instanceID: type == .renew ? instanceID.hex : nil,
                device: device, signals: signals))
        return RenewRequest(
            assertionData: text, assertion: try phone.assert(clientDataHash: sha256(Data(text.utf8)), flaw: flaw))
    }

    func grantRequest(_ request: some Encodable, for path: String) throws -> GrantRequest {
        try GrantRequest(request, for: path, signedBy: authKey)
    }
}
