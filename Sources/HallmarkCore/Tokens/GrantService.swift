package import Foundation
import HallmarkCrypto
package import HallmarkWire

/// Issues challenges, and grants tokens in exchange for evidence.
package final class GrantService: Sendable {
    private let decider: Decider
    private let pipeline: AdmissionPipeline
    private let issuer: TokenIssuer
    private let config: ConfigCache
    private let throttle: ReattestThrottle
    private let clock: @Sendable () -> Date

    package init(
        decider: Decider, pipeline: AdmissionPipeline, issuer: TokenIssuer, config: ConfigCache,
        reattestPerSecond: Int, clock: @escaping @Sendable () -> Date
    ) {
        self.decider = decider
        self.pipeline = pipeline
        self.issuer = issuer
        self.config = config
        self.clock = clock
        throttle = ReattestThrottle(perSecond: reattestPerSecond)
    }

    /// This does not read the store.
    package func challenge() throws -> ChallengeReply { try config.lastKnown.keyring.challenges.issue(at: clock()) }

    package func register(_ body: Body, from source: RequestSource = RequestSource()) async -> Decision<Grant> {
        await grant(.grant("register", on: .apple), for: body, as: RegistrationRequest.self, from: source)
    }

    package func renew(_ body: Body, from source: RequestSource = RequestSource()) async -> Decision<Grant> {
        await grant(.grant("renew", on: .apple), for: body, as: RenewalRequest.self, from: source)
    }

    /// Grants a token for any platform's registration or renewal.
    package func grant<Request: InstanceRequest>(
        _ operation: DecisionEvent.Operation, for input: Request.Input, as type: Request.Type,
        from source: RequestSource
    ) async -> Decision<Grant> {
        await decider.decide(operation, from: source, adapt: throttled) { context in
            let admitted = try await pipeline.admit(input, as: type, context)
            return try await issuer.grant(to: admitted, at: context.now)
        }
    }

    package func delegate(_ body: Body, from source: RequestSource = RequestSource()) async -> Decision<Grant> {
        await decider.decide(.grant("delegate", on: .apple), from: source, adapt: \.withoutReattest) { context in
            let admitted = try await pipeline.admit(body, as: DelegationRequest.self, context)
            return try await issuer.grant(to: admitted, at: context.now)
        }
    }

    /// Grants a `debug` token for a debug secret. Such a token has no instance, so there is nothing to store.
    package func debug(_ body: Data, from source: RequestSource = RequestSource()) async -> Decision<Grant> {
        await decider.decide(.grant("debug"), from: source) { context in
            let request = try JSON.decode(DebugRequest.self, from: body, name: "The body")
            let authKey = try request.authKey?.validPoint(in: "auth_key")
            let wrongSecret = Problem(
                .forbidden, "The debug secret is wrong, expired or revoked. An admin can make another.")
            guard let key = context.config.keysByHash[AccessKey.hash(of: request.secret.trimmed)] else {
                throw wrongSecret
            }
            guard key.role == .debug else { throw wrongSecret }
            guard key.isLive(at: context.now) else { throw wrongSecret }
            guard let appID = key.appID, context.rules.apps.ids.contains(appID) else { throw wrongSecret }
            context.keyHash = key.id
            context.platform = Platform(appID: appID)
            return try await issuer.grant(
                .debug, to: key.subject, appID: appID, flags: [], authKey: authKey, at: context.now)
        }
    }

    private func throttled(_ problem: Problem) -> Problem {
        throttle.applied(to: problem, longest: config.lastKnown.policy.shared.sdk.base.jitterMaximum, at: clock())
    }
}
