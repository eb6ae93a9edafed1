import Foundation
import HallmarkVerifier
package import HallmarkWire

/// Checks the requests that apps send to a backend.
package final class GuardService: Sendable {
    package let resolver: GuardResolver
    private let decider: Decider
    private let pipeline: AdmissionPipeline
    private let config: ConfigCache
    private let usage: UsageRecorder
    private let bans: BanCache

    package init(
        resolver: GuardResolver, decider: Decider, pipeline: AdmissionPipeline, config: ConfigCache,
        usage: UsageRecorder, bans: any AdminStore
    ) {
        self.resolver = resolver
        self.decider = decider
        self.pipeline = pipeline
        self.config = config
        self.usage = usage
        self.bans = BanCache(store: bans)
    }

    /// Answers a backend, which always gets the true verdict.
    package func verify(_ request: GuardRequest, atGuard name: String, from source: RequestSource = RequestSource())
        async -> Decision<Verdict>
    {
        await decide(request, atGuard: name, as: "verify", from: source)
    }

    /// Answers a proxy, for which a guard may only observe.
    package func check(_ request: GuardRequest, atGuard name: String, from source: RequestSource) async -> Enforcement {
        Enforcement(await decide(request, atGuard: name, as: "check", from: source))
    }

    /// Answers a proxy whose request could not be checked. This does not read the store, so a guard that only observes
    /// stays open while the store is unreachable.
    package func refuseCheck(atGuard name: String, for problem: Problem, isProxyKnown: Bool, from source: RequestSource)
        -> Enforcement
    {
        let use = guardUse(of: name, mayObserve: isProxyKnown)
        return Enforcement(decider.refuse(.check("check"), from: source, guardUse: use, for: problem))
    }

    /// The same, for a backend whose key is known.
    package func refuseVerify(atGuard name: String, for problem: Problem, from source: RequestSource) -> Decision<
        Verdict
    > {
        decider.refuse(.check("verify"), from: source, guardUse: guardUse(of: name, mayObserve: true), for: problem)
    }

    /// Call this before anything that may read the store for a guard.
    package func limitWaiting(atGuard name: String) {
        guard let rule = guardUse(of: name, mayObserve: true)?.rule else { return }
        if rule != .full { DatabaseDeadline.shortenForObserving() }
    }

    private func decide(
        _ request: GuardRequest, atGuard name: String, as operationName: String, from source: RequestSource
    ) async -> Decision<Verdict> {
        let use = { self.guardUse(of: name, mayObserve: true) }
        let operation = DecisionEvent.Operation.check(operationName, place: "guard \(name)")
        return await decider.decide(
            operation, from: source, isTokenLevel: resolver.isTokenLevel(name), guardUse: use, adapt: \.asGuardRefusal
        ) { context in
            try request.account?.validateAsLabel("account", limit: Limits.account)
            context.limits = context.policy.limits(of: name)
            return try await verdict(on: request, by: resolver.guardNamed(name), context)
        }
    }

    private func verdict(on request: GuardRequest, by rule: Guard, _ context: RequestContext) async throws -> Verdict {
        let evidence = request.evidence
        if rule.level == .assertion, let header = evidence.assertion {
            let admitted = try await pipeline.admit((rule, request, header), as: AssertionCheck.self, context)
            var verdict = Verdict(admitted)
            verdict.counter = admitted.sender.credential.counter
            verdict.bodyHash = admitted.request.signed.text.bodyHash
            return verdict
        }
        let mayBeDebugBuild = rule.kinds.contains(.debug) && evidence.token != nil && evidence.proof != nil
        if rule.level == .assertion, !mayBeDebugBuild { throw rule.missing(HeaderName.assertion) }
        let limits = context.limits
        let admitted = try await pipeline.admit((rule, request), as: TokenCheck.self, context)
        if admitted.instance?.account == nil { try await requireNotBanned(request.account, context) }
        // Such a token has no age to show, and a phone can get any number of them.
        if limits?.minimumAge != nil, admitted.sender.kind == .deviceCheck { throw Problem.tooNew }
        if let limits, rule.level == .token, let instance = admitted.instance {
            try limits.requireOldEnough(instance, at: context.now)
            try usage.takeQuota(under: limits, for: instance, at: context.now)
        }
        var verdict = Verdict(admitted)
        if case .proof(let proof, _) = admitted.admission { verdict.bodyHash = proof.bodyHash }
        return verdict
    }

    /// A request that links its instance has been checked by the store, and a banned account's instances are revoked.
    private func requireNotBanned(_ name: String?, _ context: RequestContext) async throws {
        guard let name, !context.isInOutageGrace else { return }
        if try await bans.isBanned(name, under: context.config) { throw Problem.revoked }
    }

    private func guardUse(of name: String, mayObserve: Bool) -> DecisionEvent.GuardUse? {
        guard let settings = resolver.guards[name] else { return nil }
        let rule = mayObserve ? config.lastKnown.policy.enforcement(of: name, settings) : .full
        return DecisionEvent.GuardUse(name: name, rule: rule)
    }
}

extension Problem {
    /// The same refusal, with the action that it has at a guard.
    var asGuardRefusal: Problem {
        var adapted = withoutReattest
        // The first copy of the request may have run, so the SDK must not send it again.
        if code == .replayed { adapted.action = .stop }
        return adapted
    }
}
