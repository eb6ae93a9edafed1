import Foundation
import HallmarkCrypto
import HallmarkVerifier

/// A request to enrol an App Attest key and get its first token.
///
/// If the key is enrolled already, the request counts as a renewal and its attestation is not read. That lets a phone
/// repeat a registration whose reply was lost.
struct RegistrationRequest: InstanceRequest {
    let platform: Platform? = .apple
    private let body: SignedBody<RegisterRequest>
    private let id: InstanceID
    private let assertion: AssertionClaim
    /// A failure here is thrown in step 3, because a fault in a new key's attestation takes precedence over it.
    private let challenge: Result<Challenge, any Error>

    var subject: Subject { .keyToEnrol(id) }

    init(identifying input: Body, _ context: RequestContext) throws {
        body = try SignedBody(input)
        try body.request.validate()
        id = InstanceID(keyID: body.request.keyID)
        context.keyHash = id.keyHash
        let provider = context.rules.apps.apple
        let assertion = try AssertionClaim(body.request.renewal, as: .register, provider: provider)
        self.assertion = assertion
        challenge = Result { try assertion.freshChallenge(context) }
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Assertion> {
        guard let stored else { return try await authenticateNewKey(context) }
        try requireFreshChallenge()
        return try await .renewing(stored, body: body, assertion: assertion, apps: context.rules.apps)
    }

    func authorize(_ active: ActiveSender<Assertion>, _ context: RequestContext) throws -> Admission? {
        let sender = active.sender
        let renewal = assertion.renewal(spending: try challenge.get(), verifiedAs: sender.credential, at: context.now)
        guard case .new(let attestation) = sender.key else { return .renew(renewal) }
        return .register(attestation, renewal, account: attestation.claimedAccount)
    }

    private func requireFreshChallenge() throws { _ = try challenge.get() }

    private func authenticateNewKey(_ context: RequestContext) async throws -> Sender<Assertion> {
        let request = body.request
        let text = try AttestationText(parsing: request.attestationData)
        let authKey = try text.authKey?.validPoint(in: "attestation_data: auth_key")
        let parsed = try context.rules.apps.apple.parseAttestation(request.attestation)
        try context.rules.requireService(text.service, in: "attestation_data")
        try requireFreshChallenge()
        let attested = try context.challenges.withinWindow(
            text.challenge, window: context.rules.attestationWindow, at: context.now)
        let claim = KeyClaim(
            keyID: request.keyID, hash: .sha256(of: Data(utf8Of: request.attestationData)),
            source: .registration(
                challengeIssuedAt: Date(unixSeconds: attested.issuedAt), device: assertion.text.device)
        )
        return try await .registering(
            parsed, claim, authKey: authKey, account: text.account, body: body, assertion: assertion, context)
    }
}
