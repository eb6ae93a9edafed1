import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkVerifier

/// A request to enrol an Android key and get its first token.
///
/// If the key is enrolled already, the request counts as a renewal and its chain is not verified. That lets a phone
/// repeat a registration whose reply was lost.
struct AndroidRegistration: InstanceRequest {
    let platform: Platform? = .android
    private let body: AndroidBody
    private let evidence: ChainEvidence
    private let keyID: Data

    var subject: Subject { .keyToEnrol(InstanceID(keyID: keyID)) }

    init(identifying input: AndroidBody.Input, _ context: RequestContext) throws {
        let signed = try AndroidBody.parse(input.body, as: .register)
        guard let evidence = try ChainEvidence(in: signed.request, provider: input.provider) else {
            throw Problem(.malformed, "A request to enrol needs chain and attestation_data.")
        }
        guard evidence.text.instanceID == nil else {
            throw Problem(.malformed, "attestation_data has instance_id, which belongs only in a renewal.")
        }
        self.evidence = evidence
        keyID = try evidence.keyID()
        context.keyHash = InstanceID(keyID: keyID).keyHash
        body = try AndroidBody(signed, context)
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Possession> {
        if let stored { return try await .renewing(stored, body: body.signed, later: nil, context) }
        let text = evidence.text
        try context.rules.requireService(text.service, in: "attestation_data")
        let attested = try context.challenges.withinWindow(
            text.challenge, window: context.rules.attestationWindow, at: context.now)
        let claim = try evidence.claim(challenge: attested, device: body.signed.request.device)
        return try await .registering(evidence, claim, account: text.account, body: body.signed, context)
    }

    func authorize(_ active: ActiveSender<Possession>, _ context: RequestContext) -> Admission? {
        let renewal = body.renewal(at: context.now)
        guard case .new(let attestation) = active.sender.key else { return .renew(renewal) }
        return .register(attestation, renewal, account: attestation.claimedAccount)
    }
}
