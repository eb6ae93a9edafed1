import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkVerifier

/// A backend's request to verify an attestation, and to enrol its key if that is new.
struct AttestationSubmission: InstanceRequest {
    let platform: Platform? = .apple
    let subject: Subject
    private let submission: Submission
    private let attestation: AppAttestation
    private let claim: KeyClaim

    init(identifying input: (body: Data, provider: AppAttestProvider), _ context: RequestContext) throws {
        submission = try Submission(parsing: input.body)
        guard let keyID = submission.keyID, let bytes = submission.attestation else {
            throw Problem(.malformed, "The body needs key_id and attestation.")
        }
        let id = try submission.instance()
        context.keyHash = id.keyHash
        subject = .keyToEnrol(id)
        let unverified = try UnverifiedAttestation(parsing: bytes)
        attestation = AppAttestation(unverified: unverified, provider: input.provider)
        claim = KeyClaim(
            keyID: keyID, hash: try submission.hash().resolvingHex(by: unverified),
            source: .backend(maximumAge: context.rules.attestationWindow))
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Attestation> {
        try await .attesting(attestation, claim, stored: stored, context)
    }

    func authorize(_ active: ActiveSender<Attestation>, _ context: RequestContext) throws -> Admission? {
        let sender = active.sender
        if let instance = sender.instance {
            // Anyone who has seen an attestation can send it again, so this does not link an existing instance to an
            // account.
            try instance.requireAccount(submission.account)
            return nil
        }
        // Such a key never reports an OS. So the certificate's OS is checked now, and a denied key is not stored.
        _ = try sender.certifiedOSFlags(context)
        return .enrol(sender.credential, account: submission.account)
    }
}

extension Sender where Credential == Attestation {
    /// The flags that policy gives a new key's certified OS. Throws if policy denies that OS.
    func certifiedOSFlags(_ context: RequestContext) throws -> [String] {
        guard instance == nil, let system = credential.certifiedOS else { return [] }
        return try context.policy.evaluate(system, of: appID, at: context.now).requireAllowed()
    }
}
