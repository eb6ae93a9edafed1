import Foundation
import HallmarkCrypto
import HallmarkVerifier

/// A guard's check of an assertion over the request.
struct AssertionCheck: InstanceRequest {
    let signed: SignedRequest
    private let rule: Guard
    private let request: GuardRequest
    /// It is not marked as used, so parallel requests may share one challenge.
    private let challenge: Challenge

    var subject: Subject { .instance(signed.instanceID) }

    var platform: Platform? { signed.platform }

    init(identifying input: (rule: Guard, request: GuardRequest, header: String), _ context: RequestContext) throws {
        rule = input.rule
        request = input.request
        signed = try SignedRequest(parsing: input.header, apps: context.rules.apps)
        context.keyHash = signed.instanceID.keyHash
        challenge = try context.challenges.fresh(signed.text.challenge, in: HeaderName.assertion, at: context.now)
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Assertion> {
        try await .asserting(signed.assertion, over: signed.hash, by: stored.required())
    }

    func authorize(_ active: ActiveSender<Assertion>, _ context: RequestContext) throws -> Admission? {
        try active.sender.instance?.requireValid(challenge: challenge)
        try rule.requireAccepted(active.sender, among: context.rules.apps)
        try request.request().requireSame(
            method: signed.text.method, target: RequestURL(signed.text.url), bodyHash: signed.text.bodyHash)
        return .assertion(replayCheck(for: active.sender.credential), account: request.account)
    }

    private func replayCheck(for assertion: Assertion) -> ReplayCheck {
        if let counter = assertion.counter { return .counter(counter) }
        // After the challenge expires, step 1 refuses the text.
        return .digest(signed.digest, until: challenge.expiresAt + 1)
    }
}
