import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkVerifier

/// A backend's request to verify an assertion and to mark its counter as used.
struct AssertionSubmission: InstanceRequest {
    let platform: Platform? = .apple
    let subject: Subject
    private let account: String?
    private let assertion: AppAssertion
    private let hash: ClientDataHash

    static var isDated: Bool { false }

    init(identifying input: (body: Data, provider: AppAttestProvider), _ context: RequestContext) throws {
        let submission = try Submission(parsing: input.body)
        guard let bytes = submission.assertion else { throw Problem(.malformed, "The body needs an assertion.") }
        let id = try submission.instance()
        hash = try submission.hash()
        assertion = AppAssertion(unverified: try UnverifiedAssertion(parsing: bytes), provider: input.provider)
        context.keyHash = id.keyHash
        subject = .instance(id)
        account = submission.account
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Assertion> {
        let instance = try stored.required()
        let signedHash = hash.resolvingHex(by: assertion.unverified, publicKey: instance.enrolment.publicKey)
        return try await .asserting(assertion, over: signedHash, by: instance)
    }

    func authorize(_ active: ActiveSender<Assertion>, _ context: RequestContext) throws -> Admission? {
        // The backend's challenge has no expiry that the service knows, so only a counter can stop a replay.
        guard let counter = active.sender.credential.counter else { throw Problem.internalFault }
        return .assertion(.counter(counter), account: account)
    }
}
