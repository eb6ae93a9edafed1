import Foundation
import HallmarkCrypto
import HallmarkVerifier

/// The attestation of a registration, and the text that it signs. Only their form has been checked.
struct NewKey: Sendable {
    let text: AttestationText
    let attestation: UnverifiedAttestation
    private let keyID: Data
    private let hash: ClientDataHash
    private let authKey: Data?

    init(_ request: RegisterRequest) throws {
        keyID = request.keyID
        hash = .sha256(of: Data(request.attestationData.utf8))
        text = try AttestationText(parsing: request.attestationData)
        authKey = try text.authKey.map { jwk in
            guard let point = jwk.point, (try? PublicKey(point: point)) != nil else {
                throw Problem(
                    .malformed, "attestation_data: auth_key must be a P-256 public key, with x and y of 32 bytes each.")
            }
            return point
        }
        attestation = try UnverifiedAttestation(parsing: request.attestation)
    }

    /// In place of Apple's five minutes, the receipt must have been made between the challenge's issue and now.
    func verified(
        by appVerifier: AppAttestVerifier, challenge: Challenge, clockSkew: TimeInterval, at now: Date
    ) throws -> (enrolment: Enrolment, key: AttestedKey) {
        var verifier = appVerifier
        verifier.receiptRule.isRequired = false
        verifier.receiptRule.maximumAge = now.timeIntervalSince(Date(unixSeconds: challenge.issuedAt)) + clockSkew
        verifier.receiptRule.clockSkew = clockSkew
        let key = try verifier.verify(attestation, keyID: keyID, clientDataHash: hash, at: now)
        let enrolment = Enrolment(
            appID: verifier.appID, publicKey: key.publicKey, authKey: authKey, account: text.account,
            environment: key.environment, category: key.build.category, certifiedOSVersion: key.system.version,
            chainKeyHashes: key.chainKeyHashes, hasValidReceipt: key.receipt != nil, time: now)
        return (enrolment, key)
    }
}
