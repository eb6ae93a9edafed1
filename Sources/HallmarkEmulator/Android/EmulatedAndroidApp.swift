package import Foundation
package import HallmarkCrypto
package import HallmarkTesting
package import HallmarkWire

/// An app on an emulated Android phone: the client's side of the protocol, with no retries and no recovery.
///
/// Unlike a real app it keeps one key, and has that key attested afresh for each registration.
package struct EmulatedAndroidApp: Sendable, Codable {
    /// A chain, with the text that it was made over.
    package struct Attestation: Sendable {
        package var text: String
        package var chain: [Data]
        package var playIntegrityToken: String?
    }

    /// Copies of the app share it.
    package let phone: TestAndroidPhone
    package let key: PrivateKey
    package var appVersion = "1.0"
    package var signals: [String] = []
    /// What the app says in place of the truth. It is not saved.
    package var claimedDevice: Device?
    /// Returns a Play Integrity token for a nonce. It is not saved.
    package var playIntegrityToken: (@Sendable (_ nonce: String) throws -> String?)?

    private enum CodingKeys: String, CodingKey {
        case phone, key, appVersion, signals
    }

    package init(phone: TestAndroidPhone) throws {
        self.phone = phone
        key = try PrivateKey()
    }

    package var appID: String { Platform.androidPrefix + phone.facts.packageName }

    package var instanceID: InstanceID { InstanceID(keyID: sha256(key.point)) }

    package var device: Device {
        let facts = phone.facts
        return claimedDevice
            ?? Device(
                model: facts.model ?? "Pixel 9", os: "Android", osVersion: facts.osVersion, osBuild: "BP3A.250905.014",
                appVersion: appVersion)
    }

    package func registration(
        service: String, challenge: String, account: String? = nil, flaw: AndroidFlaw? = nil, at now: Date = Date()
    ) throws -> GrantRequest {
        let attestation = try attestation(service: service, challenge: challenge, account: account, flaw: flaw, at: now)
        return try request(.register, service: service, challenge: challenge, attestation: attestation, flaw: flaw)
    }

    package func renewal(service: String, challenge: String, flaw: AndroidFlaw? = nil) throws -> GrantRequest {
        try request(.renew, service: service, challenge: challenge, attestation: nil, flaw: flaw)
    }

    package func renewalWithFreshFacts(
        service: String, challenge: String, flaw: AndroidFlaw? = nil, at now: Date = Date()
    ) throws -> GrantRequest {
        let attestation = try freshFacts(service: service, challenge: challenge, flaw: flaw, at: now)
        return try request(.renew, service: service, challenge: challenge, attestation: attestation, flaw: flaw)
    }

    /// Attests the app's own key.
    package func attestation(
        service: String, challenge: String, account: String? = nil, flaw: AndroidFlaw? = nil, at now: Date = Date()
    ) throws -> Attestation {
        let text = AttestationText(service: service, challenge: challenge, authKey: nil, account: account)
        return try attest(key, over: text, flaw: flaw, at: now)
    }

    /// Attests a throwaway key, over a text that names this instance.
    package func freshFacts(service: String, challenge: String, flaw: AndroidFlaw? = nil, at now: Date = Date()) throws
        -> Attestation
    {
        let text = AttestationText(service: service, challenge: challenge, authKey: nil, instanceID: instanceID.hex)
        return try attest(PrivateKey(), over: text, flaw: flaw, at: now)
    }

    /// Sends any attestation, such as an earlier one after a lost reply. `type` is `register` or `renew`.
    package func request(
        _ type: TextType, service: String, challenge: String, attestation: Attestation?, flaw: AndroidFlaw? = nil
    ) throws -> GrantRequest {
        var request = AndroidRequest(
            type, service: service, challenge: challenge, instanceID: type == .renew ? instanceID.hex : nil,
            device: device, signals: signals)
        request.attestationData = attestation?.text
        request.chain = attestation?.chain
        request.playIntegrityToken = attestation?.playIntegrityToken
        let jws = try JWS.sign(JSON.encode(request), type: JWSType.possession, with: signingKey(with: flaw))
        return GrantRequest(
            path: type == .renew ? Route.androidRenew : Route.androidRegister, contentType: MediaType.jwt,
            body: Data(jws.utf8))
    }

    /// The value of `Hallmark-Assertion`.
    package func assertion(
        for request: APIRequest, challenge: String, id: String = UUID().uuidString, flaw: AndroidFlaw? = nil
    ) throws -> String {
        let text = try JSON.encode(
            RequestText(
                challenge: challenge, instanceID: instanceID.hex, method: request.method, url: request.url,
                bodyHash: sha256(request.body), jti: id))
        return try "\(text.base64URL).\(signingKey(with: flaw).rawSignature(over: text).base64URL)"
    }

    /// The value of `Hallmark-Proof`. The attested key is also the auth key.
    package func proof(for request: APIRequest, token: String, at now: Date = Date(), id: String = UUID().uuidString)
        throws -> String
    {
        try request.proof(by: key, token: token, at: now, id: id)
    }

    private func attest(_ key: PrivateKey, over fields: some Encodable, flaw: AndroidFlaw?, at now: Date) throws
        -> Attestation
    {
        let text = try JSON.text(fields)
        let hash = sha256(Data(text.utf8))
        return Attestation(
            text: text, chain: try phone.chain(for: key, challenge: hash, flaw: flaw, at: now),
            playIntegrityToken: try playIntegrityToken?(hash.base64URL))
    }

    private func signingKey(with flaw: AndroidFlaw?) throws -> PrivateKey {
        flaw == .signedByAnotherKey ? try PrivateKey() : key
    }
}
