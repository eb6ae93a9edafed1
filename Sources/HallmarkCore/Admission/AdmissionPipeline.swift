package import Foundation
import HallmarkCrypto
import HallmarkVerifier
import HallmarkWire

/// The order of checks for every request that comes from an instance.
///
/// Each step needs the value that the step before it returns, and only this file can make an ``ActiveSender`` or an
/// ``Admitted``. Issuing a token or a verdict needs an `Admitted`, so every route runs every step.
package final class AdmissionPipeline: Sendable {
    private let instances: any InstanceReader
    private let cache: InstanceCache
    private let writer: AdmissionWriter

    package init(
        instances: any InstanceReader, cache: InstanceCache, store: any AdmissionStore, requestsPerInstance: Int,
        clock: @escaping @Sendable () -> Date
    ) {
        self.instances = instances
        self.cache = cache
        writer = AdmissionWriter(store: store, requestsPerInstance: requestsPerInstance, clock: clock)
    }

    package func admit<Request: InstanceRequest>(
        _ input: Request.Input, as type: Request.Type, _ context: RequestContext
    ) async throws -> Admitted<Request> {
        do {
            return try await run(type, on: input, context)
        } catch is EnrolledMeanwhile {
            // Another request enrolled the key first, perhaps with another auth key. The second run finds that instance.
            return try await run(type, on: input, context)
        }
    }

    private func run<Request: InstanceRequest>(_: Request.Type, on input: Request.Input, _ context: RequestContext)
        async throws -> Admitted<Request>
    {
        // 1. Form; then service and challenge, or token.
        let request = try Request(identifying: input, context)
        let subject = request.subject
        context.platform = request.platform
        if Request.yieldsBetweenSteps { await Task.yield() }
        // 2. The stored instance, if there is one. It must be of the same platform as the evidence.
        let stored = try await find(subject, context)
        if let platform = request.platform {
            try stored?.requirePlatform(platform)
        } else {
            context.platform = stored?.enrolment.attributes.platform
        }
        if Request.yieldsBetweenSteps { await Task.yield() }
        // 3. Signatures: the attestation if the key is new, then the auth key, then the assertion.
        let sender = try await request.authenticate(stored, context)
        if Request.yieldsBetweenSteps { await Task.yield() }
        // 4. Revoked, leaked, or no longer accepted.
        if !Request.isDated, let stored, stored.revokedAt != nil,
            let counter = (sender.credential as? Assertion)?.counter
        {
            try await writer.spend(counter: counter, ofRevoked: stored)
        }
        let active = try requireActive(sender, claimedAs: subject, context)
        // 5. The route's own conditions.
        let admission = try request.authorize(active, context)
        // 6. The instance's rate limit; then one transaction, which refuses a replay.
        let committed = try await commit(admission, for: active, context)
        // 7. Policy. It comes last, so that a denied request counts as used and cannot be replayed under a milder
        // policy.
        let flags = try committed.requireAllowed()
        return Admitted(
            request: request, sender: sender, admission: admission, committed: committed, flags: flags, at: context.now)
    }

    private func find(_ subject: Subject, _ context: RequestContext) async throws -> Instance? {
        if let failure = context.configFailure { return try findInOutage(subject, after: failure, context) }
        switch subject {
        case .noInstance:
            return nil
        case .keyToEnrol(let id):
            return try await instances.instance(id)
        case .instance(let id):
            return try await enrolled(id, in: instances)
        case .tokenHolder(let id, _):
            do { return try await enrolled(id, in: cache) } catch let failure as StoreError {
                return try findInOutage(subject, after: failure, context)
            }
        }
    }

    /// Only a token-level check can go on after a failure, and only within `outage_grace`.
    private func findInOutage(_ subject: Subject, after failure: StoreError, _ context: RequestContext) throws
        -> Instance?
    {
        var remembered: Instance?
        switch subject {
        case .instance, .keyToEnrol: throw failure
        case .noInstance: try cache.requireGrace(after: failure)
        case .tokenHolder(let id, let issuedAt):
            remembered = try cache.instanceInOutage(id, issuedAt: issuedAt, after: failure)
        }
        context.isInOutageGrace = true
        return remembered
    }

    private func enrolled(_ id: InstanceID, in reader: any InstanceReader) async throws -> Instance {
        if let instance = try await reader.instance(id) { return instance }
        // A key that was revoked and then deleted cannot be verified, but its phone must not be told to enrol again.
        throw try await reader.tombstone(id)?.revokedAt == nil ? Problem.unknownInstance : .revoked
    }

    /// This comes before the route's own conditions, because a guard that only observes lets their refusals through.
    private func requireActive<Credential>(
        _ sender: Sender<Credential>, claimedAs subject: Subject, _ context: RequestContext
    ) throws
        -> ActiveSender<Credential>
    {
        guard sender.id == subject.id ?? sender.id else { throw RouteFault.wrongSender }
        switch sender.key {
        case .enrolled(let instance):
            context.authenticatedInstance = instance
            try instance.requireActive(under: context.config, apps: context.rules.apps)
        case .new(let attestation):
            // Whoever holds a leaked key can make any number of instances, so none of them is stored.
            try context.config.requireNotLeaked(attestation.enrolment)
        case .tokenOnly(let token):
            if token.kind == .debug { try context.config.requireLiveDebugSecret(of: sender.id, at: context.now) }
        }
        return ActiveSender(sender: sender)
    }

    private func commit(_ admission: Admission?, for active: ActiveSender<some Any>, _ context: RequestContext)
        async throws -> Committed
    {
        let sender = active.sender
        guard admission != nil || sender.isCredentialReusable else { throw RouteFault.nothingSpent }
        if let admission, let (instance, result) = try await writer.write(admission, for: sender.id, context) {
            context.authenticatedInstance = instance
            context.isNewKey = admission.attestation != nil
            if let read = sender.instance,
                instance.altersTokenChecks(since: read, under: context.policy, at: context.now)
            {
                cache.evict(instance.id)
            }
            return .instance(instance, result)
        }
        // The request did not write the instance's row.
        switch sender.key {
        case .enrolled(let instance): return .instance(instance, context.policy.evaluate(instance, at: context.now))
        case .tokenOnly(let token): return .tokenOnly(flags: token.flags)
        case .new: throw RouteFault.notEnrolled
        }
    }
}

/// A mistake in an ``InstanceRequest`` that its types cannot rule out. The request fails as `internal`.
enum RouteFault: Error {
    /// The request authenticated someone other than its subject.
    case wrongSender
    /// The request was signed, but nothing is marked as used, so it could be replayed.
    case nothingSpent
    case notEnrolled
    /// Only a request that uses up a challenge may get a token.
    case noChallengeSpent
}

/// A sender that is not revoked, not leaked, and still accepted by its app.
package struct ActiveSender<Credential> {
    package let sender: Sender<Credential>

    fileprivate init(sender: Sender<Credential>) { self.sender = sender }
}

/// A request that has passed every step. It is a class because it is large, and each copy would cost time.
package final class Admitted<Request: InstanceRequest> {
    package let request: Request
    package let sender: Sender<Request.Credential>
    package let admission: Admission?
    /// The instance as the request left it. Nil for a token that has no instance.
    package let instance: Instance?
    package let flags: [String]
    let time: Date

    fileprivate init(
        request: Request, sender: Sender<Request.Credential>, admission: Admission?, committed: Committed,
        flags: [String], at time: Date
    ) {
        self.time = time
        self.request = request
        self.sender = sender
        self.admission = admission
        self.flags = flags
        instance = if case .instance(let instance, _) = committed { instance } else { nil }
    }
}

/// A request whose writes are durable.
private indirect enum Committed {
    case instance(Instance, PolicyResult)
    /// Policy was applied when the token was issued.
    case tokenOnly(flags: [String])

    /// Returns the flags, unless policy denies.
    func requireAllowed() throws -> [String] {
        switch self {
        case .instance(_, let result): try result.requireAllowed()
        case .tokenOnly(let flags): flags
        }
    }
}

extension Instance {
    /// These refusals hold on every route, whatever the policy's outcomes say.
    func requireActive(under config: ConfigSnapshot, apps: AppRegistry) throws {
        guard revokedAt == nil else { throw Problem.revoked }
        try config.requireNotLeaked(enrolment)
        try apps.requireAccepted(enrolment)
    }
}
