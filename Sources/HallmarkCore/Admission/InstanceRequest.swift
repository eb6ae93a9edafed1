package import HallmarkCrypto
package import HallmarkWire

/// One route's part in the ``AdmissionPipeline``: steps 1, 3 and 5. The pipeline does the other steps itself.
package protocol InstanceRequest {
    /// What the route receives.
    associatedtype Input
    /// What authenticating verified, such as an assertion or a token.
    associatedtype Credential

    /// Step 1: checks the request's form, and its service and challenge or its token. It reads nothing from the store.
    init(identifying input: Input, _ context: RequestContext) throws

    var subject: Subject { get }

    /// The platform whose evidence the request carries. Step 2 refuses an instance of any other. It is nil for a
    /// request that is the same on every platform.
    var platform: Platform? { get }

    /// Whether the pipeline yields between steps. Concurrent requests then run the same step back to back, while its
    /// code is in the processor's cache. That pays only for a request that has signatures to verify.
    static var yieldsBetweenSteps: Bool { get }

    /// Whether the service can tell when the request was signed. If not, a revoked instance's counter is used up
    /// although the request is refused, so that undoing the revocation does not revive it.
    static var isDated: Bool { get }

    /// Step 3: checks that the request comes from its subject. `stored` is nil only if ``subject`` allows that.
    func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Credential>

    /// Step 5: checks the route's own conditions. Returns what to write. Only a token or an attestation may return nil.
    func authorize(_ active: ActiveSender<Credential>, _ context: RequestContext) throws -> Admission?
}

extension InstanceRequest {
    package static var yieldsBetweenSteps: Bool { true }

    package static var isDated: Bool { true }
}

/// Whom a request claims to come from.
package enum Subject {
    /// An instance that must be enrolled.
    case instance(InstanceID)
    /// An instance whose token is all that a guard asks for. It may come from memory, and is nil if `outage_grace` lets
    /// the check go on without its row.
    case tokenHolder(InstanceID, issuedAt: Int64)
    /// A key that the request enrols, unless it is enrolled already.
    case keyToEnrol(InstanceID)
    /// The holder of a `debug` or `device_check` token, who has no instance.
    case noInstance

    var id: InstanceID? {
        switch self {
        case .instance(let id), .keyToEnrol(let id), .tokenHolder(let id, _): id
        case .noInstance: nil
        }
    }
}
