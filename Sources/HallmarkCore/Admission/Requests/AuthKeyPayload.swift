import HallmarkCrypto
import HallmarkWire

/// The JWS payload of a request that only the instance's auth key signs.
protocol AuthKeyPayload {
    var service: String { get }
    var challenge: String { get }
    var instanceID: String { get }
}

extension AuthKeyPayload {
    /// The end of step 1: reads the instance's ID, and checks the service and the challenge.
    func subjectAndChallenge(_ context: RequestContext) throws -> (Subject, Challenge) {
        let place = "The JWS payload"
        let id = try InstanceID(field: instanceID, in: place)
        context.keyHash = id.keyHash
        try context.rules.requireService(service, in: place)
        return (.instance(id), try context.challenges.fresh(challenge, in: place, at: context.now))
    }
}

extension DelegateRequest: AuthKeyPayload {}

extension ClientAttestationRequest: AuthKeyPayload {}
