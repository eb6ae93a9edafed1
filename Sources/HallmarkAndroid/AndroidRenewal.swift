import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkVerifier

/// An enrolled Android key's request for a new token.
///
/// A key is certified only when it is made. So to refresh its facts, the phone attests a throwaway key over this
/// renewal's challenge and instance ID, and sends that key's chain.
struct AndroidRenewal: InstanceRequest {
    let subject: Subject
    let platform: Platform? = .android
    private let body: AndroidBody
    private let evidence: ChainEvidence?

    init(identifying input: AndroidBody.Input, _ context: RequestContext) throws {
        let signed = try AndroidBody.parse(input.body, as: .renew)
        let id = try InstanceID(field: signed.request.instanceID, in: AndroidRequest.place)
        context.keyHash = id.keyHash
        subject = .instance(id)
        evidence = try ChainEvidence(in: signed.request, provider: input.provider)
        body = try AndroidBody(signed, context)
        if let text = evidence?.text { try keepingKey { try requireMadeForThisRenewal(text, of: id, context) } }
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Possession> {
        let later = try evidence.map { evidence in
            let claim = try keepingKey {
                try evidence.claim(challenge: body.challenge, device: body.signed.request.device)
            }
            return (parsed: ThrowawayKey(evidence: evidence) as any ParsedAttestation, claim: claim)
        }
        return try await .renewing(stored.required(), body: body.signed, later: later, context)
    }

    func authorize(_ active: ActiveSender<Possession>, _ context: RequestContext) throws -> Admission? {
        var renewal = body.renewal(at: context.now)
        guard let fresh = active.sender.credential.attestation?.enrolment else { return .renew(renewal) }
        let enrolled = try active.sender.instance.required().enrolment
        guard let old = enrolled.attributes.android, let new = fresh.attributes.android else {
            throw Problem.internalFault
        }
        guard fresh.appID == enrolled.appID else {
            throw Problem(.wrongApp, "The chain is for \(fresh.appID), but this instance is \(enrolled.appID)'s.")
        }
        guard new.isDevelopment == old.isDevelopment else {
            throw Problem(
                .wrongApp, "Only one of the chain and this instance is from a build with a development signer.")
        }
        // Some boot keys are all zeros, so the state and the lock must match too.
        guard new.boot == old.boot else {
            throw Problem(
                .deviceBlocked,
                "The chain's boot state, lock or boot key is not this instance's, so it is from another phone or OS.")
        }
        if let enrolledModel = old.model, let freshModel = new.model, enrolledModel != freshModel {
            throw Problem(.deviceBlocked, "The chain certifies another model than this instance's.")
        }
        // A phone that has run out of remote keys may use its factory key. But a leaked factory key can certify anything.
        if old.provisioning == .remote, new.provisioning == .factory {
            context.remark =
                "The fresh facts were not used, because a factory key certified them for a remotely provisioned instance."
            return .renew(renewal)
        }
        try keepingKey { try context.config.requireNotLeaked(fresh) }
        var facts = new.facts
        facts.laterChain = AndroidFacts.LaterChain(
            serials: new.serials, keyHashes: Array(fresh.chainKeyHashes.dropFirst()))
        var attributes = new
        attributes.refresh(with: facts)
        renewal.freshAttributes = .android(attributes)
        return .renew(renewal)
    }

    private func requireMadeForThisRenewal(_ text: AttestationText, of id: InstanceID, _ context: RequestContext) throws
    {
        try context.rules.requireService(text.service, in: "attestation_data")
        guard try InstanceID(field: text.instanceID, in: "attestation_data") == id else {
            throw Problem(.nonceMismatch, "attestation_data names another instance.")
        }
        guard text.challenge.hasSameBytes(as: body.signed.request.challenge) else {
            throw Problem(.nonceMismatch, "attestation_data must have the same challenge as the renewal.")
        }
    }
}

/// The chain of a key that was made only to certify fresh facts.
private struct ThrowawayKey: ParsedAttestation {
    let evidence: ChainEvidence

    func verify(_ claim: KeyClaim, at now: Date) throws -> Attestation {
        try keepingKey { try evidence.verify(claim, at: now) }
    }
}

/// A fault in a throwaway key's chain is no reason to replace the enrolled key, or to give it up.
private func keepingKey<Value>(_ check: () throws -> Value) throws -> Value {
    do { return try check() } catch let error where error is Problem || error is VerificationError {
        let fault = Problem(error)
        var refusal = Problem(fault.code, "\(fault.detail) To keep the old facts, renew without the chain.")
        if refusal.action == .reattest || refusal.code == .leakedKey { refusal.action = .retry }
        throw refusal
    }
}
