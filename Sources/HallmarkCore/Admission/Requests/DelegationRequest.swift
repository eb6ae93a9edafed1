import Foundation
import HallmarkCrypto
import HallmarkWire

/// An extension's request for a `delegated` token. It holds its app's auth key, but cannot use the attested key.
struct DelegationRequest: InstanceRequest {
    let subject: Subject
    let platform: Platform? = .apple
    private let body: SignedBody<DelegateRequest>
    private let challenge: Challenge

    /// The app itself must have got a token this recently.
    private static let longestGap: TimeInterval = 7 * 86_400

    init(identifying input: Body, _ context: RequestContext) throws {
        body = try SignedBody(input)
        try body.request.validate()
        (subject, challenge) = try body.request.subjectAndChallenge(context)
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) throws -> Sender<Void> {
        try .usingAuthKey(stored.required(), body: body)
    }

    func authorize(_ active: ActiveSender<Void>, _ context: RequestContext) throws -> Admission? {
        let grantedAt = active.sender.instance?.grantedAt ?? .distantPast
        guard context.now.timeIntervalSince(grantedAt) <= Self.longestGap else {
            throw Problem(
                .methodNotAccepted, "The app has not got a token in the last 7 days. Open it, so that it renews.")
        }
        return .authKey(challenge)
    }
}
