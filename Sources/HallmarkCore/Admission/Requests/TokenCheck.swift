import Foundation
import HallmarkCrypto
import HallmarkVerifier

/// A guard's check of a token, and above the token level also of a proof.
struct TokenCheck: InstanceRequest {
    private let rule: Guard
    private let request: GuardRequest
    private let token: VerifiedToken
    private let id: InstanceID

    static var yieldsBetweenSteps: Bool { false }

    var platform: Platform? { Platform(appID: token.appID) }

    var subject: Subject {
        guard token.kind.hasInstance else { return .noInstance }
        return rule.level == .token ? .tokenHolder(id, issuedAt: token.issuedAt) : .instance(id)
    }

    init(identifying input: (rule: Guard, request: GuardRequest), _ context: RequestContext) throws {
        rule = input.rule
        request = input.request
        guard let text = request.evidence.token else {
            throw Problem(.tokenMissing, "The request has no \(HeaderName.token) header.")
        }
        token = try context.config.keyring.verificationKeys.authenticate(
            text, forProof: rule.level != .token, at: context.now)
        id = try InstanceID(field: token.subject, in: "The token")
        context.keyHash = id.keyHash
        if token.kind.hasInstance { context.tokenHolder = (id, token.appID) } else { context.limits = nil }
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) throws -> Sender<VerifiedToken> {
        try .holding(token, of: id, stored: stored, context)
    }

    func authorize(_ active: ActiveSender<VerifiedToken>, _ context: RequestContext) throws -> Admission? {
        // Expiry comes after the bans, because a guard that only observes lets an expired token through.
        try token.requireUnexpired(at: context.now)
        let sender = active.sender
        guard token.issuedAt >= sender.instance?.state.validFrom ?? .min else {
            throw Problem(.tokenExpired, "The token is from before a revocation was undone. Get a new one.")
        }
        // A debug build has no attested key, so its proof takes the place of an assertion.
        if rule.level == .assertion, token.kind != .debug { throw rule.missing(HeaderName.assertion) }
        try rule.requireAccepted(sender, among: context.rules.apps)
        try sender.instance?.requireAccount(request.account)
        // Anyone who has seen a token can send it, so a token alone writes nothing and links no account.
        if rule.level == .token { return nil }
        let needsVouching = sender.instance.map { !$0.isAccountVouched } ?? false
        return .proof(try verifiedProof(context), account: needsVouching ? request.account : nil)
    }

    private func verifiedProof(_ context: RequestContext) throws -> VerifiedProof {
        guard let text = request.evidence.proof else { throw rule.missing(HeaderName.proof) }
        let proof = try token.verifyProof(text, of: request.request(), at: context.now)
        guard token.id.hasPrefix(context.config.keyring.tokenIDPrefix) else {
            throw Problem(
                .tokenExpired, "The token is from before the database was restored, so its proofs may have been used.")
        }
        return proof
    }
}
