import HallmarkCrypto
import HallmarkWire

/// An enrolled App Attest key's request for a new token.
struct RenewalRequest: InstanceRequest {
    let subject: Subject
    let platform: Platform? = .apple
    private let body: SignedBody<RenewRequest>
    private let assertion: AssertionClaim
    private let challenge: Challenge

    init(identifying input: Body, _ context: RequestContext) throws {
        body = try SignedBody(input)
        try body.request.validate()
        assertion = try AssertionClaim(body.request, as: .renew, provider: context.rules.apps.apple)
        let id = try InstanceID(field: assertion.text.instanceID, in: "assertion_data")
        context.keyHash = id.keyHash
        subject = .instance(id)
        challenge = try assertion.freshChallenge(context)
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Assertion> {
        try await .renewing(stored.required(), body: body, assertion: assertion, apps: context.rules.apps)
    }

    func authorize(_ active: ActiveSender<Assertion>, _ context: RequestContext) -> Admission? {
        .renew(assertion.renewal(spending: challenge, verifiedAs: active.sender.credential, at: context.now))
    }
}
