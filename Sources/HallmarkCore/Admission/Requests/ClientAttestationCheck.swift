import Foundation
import HallmarkCrypto
import HallmarkWire

/// A wallet's request that the service vouch for one of its keys. Both platforms sign it with the auth key.
struct ClientAttestationCheck: InstanceRequest {
    struct Input {
        let body: Body
        /// By App ID.
        let clients: [String: OAuthClient]
        let tokenLifetime: TimeInterval
    }

    let subject: Subject
    let platform: Platform? = nil
    /// The key to vouch for.
    let key: Data
    private let input: Input
    private let body: SignedBody<ClientAttestationRequest>
    private let challenge: Challenge

    init(identifying input: Input, _ context: RequestContext) throws {
        self.input = input
        body = try SignedBody(input.body)
        if body.hasDERSignature { throw Problem.derSignature }
        try body.request.validate()
        key = try body.request.key.validPoint(in: "key")
        (subject, challenge) = try body.request.subjectAndChallenge(context)
    }

    func authenticate(_ stored: Instance?, _ context: RequestContext) throws -> Sender<Void> {
        try .usingAuthKey(stored.required(), body: body)
    }

    func authorize(_ active: ActiveSender<Void>, _ context: RequestContext) throws -> Admission? {
        let instance = try active.sender.instance.required()
        _ = try client(of: instance)
        guard instance.kind == .production else {
            throw Problem(.methodNotAccepted, "Only a production build gets client attestations. Use a store build.")
        }
        // The auth key alone does not show that the genuine app is still running on an acceptable phone.
        let mustRenew = Problem(.tokenExpired, "This instance has no current token. Renew, and then ask again.")
        guard let grantedAt = instance.grantedAt else { throw mustRenew }
        guard context.now.timeIntervalSince(grantedAt) <= input.tokenLifetime else { throw mustRenew }
        guard grantedAt.unixSeconds >= instance.state.validFrom else { throw mustRenew }
        return .authKey(challenge)
    }

    func client(of instance: Instance) throws -> OAuthClient {
        guard let client = input.clients[instance.enrolment.appID] else {
            throw Problem(.methodNotAccepted, "This app gets no client attestations. Give it an oauth_client_id.")
        }
        return client
    }
}
