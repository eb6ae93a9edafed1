package import Foundation
import HallmarkCrypto
import HallmarkVerifier
package import HallmarkWire

/// The answer to a request, and the event that was emitted for it. It is a class because it is large.
package final class Decision<Value: Sendable>: Sendable {
    package let result: Result<Value, Problem>
    package let event: DecisionEvent

    fileprivate init(result: Result<Value, Problem>, event: DecisionEvent) {
        self.result = result
        self.event = event
    }
}

/// Runs a request's checks, turns any error into a refusal, and emits one event. Nothing else makes a ``Decision``.
package final class Decider: Sendable {
    private let rules: AdmissionRules
    private let config: ConfigCache
    private let store: any AdmissionStore
    private let cache: InstanceCache
    private let usage: UsageRecorder
    private let events: any EventSink
    private let clock: @Sendable () -> Date

    /// A refusal that repeats is stored at most once in this many seconds.
    private static let refusalInterval: TimeInterval = 60

    package init(
        rules: AdmissionRules, config: ConfigCache, store: any AdmissionStore, cache: InstanceCache,
        usage: UsageRecorder, events: any EventSink, clock: @escaping @Sendable () -> Date
    ) {
        self.rules = rules
        self.config = config
        self.store = store
        self.cache = cache
        self.usage = usage
        self.events = events
        self.clock = clock
    }

    /// - Parameters:
    ///   - operation: What the request asks for.
    ///   - source: Goes into the event.
    ///   - isTokenLevel: Whether the snapshot may come from memory, even during an outage's grace.
    ///   - guardUse: Is called after the checks, because they may load a newer policy.
    ///   - adapt: Gives a refusal the action that it has on this route.
    ///   - checks: Returns the reply, or throws the refusal.
    /// - Returns: The decision, whose event has been emitted.
    package func decide<Value>(
        _ operation: DecisionEvent.Operation, from source: RequestSource, isTokenLevel: Bool = false,
        guardUse: () -> DecisionEvent.GuardUse? = { nil }, adapt: (Problem) -> Problem = { $0 },
        checks: (RequestContext) async throws -> Value
    ) async -> Decision<Value> {
        var context: RequestContext?
        var fault: String?
        let result: Result<Value, Problem>
        do {
            let started = try await startRequest(isTokenLevel: isTokenLevel)
            context = started
            result = .success(try await checks(started))
        } catch {
            let problem = Problem(error)
            if !(error is Problem || error is VerificationError) { fault = "\(error)" }
            if let instance = context?.authenticatedInstance, context?.isInOutageGrace == false {
                await save(problem, at: operation.place, with: instance)
            }
            result = .failure(adapt(problem))
        }
        let sender = context?.sender
        var event = DecisionEvent(
            operation, refusal: result.refusal, guardUse: guardUse(), source: source, sender: sender?.id)
        event.keyHash = context?.keyHash
        event.remark = fault ?? context?.remark
        event.platform = context?.platform ?? operation.platform
        event.isNewKey = context?.isNewKey ?? false
        if context?.isInOutageGrace == true { cache.countCheckInGrace() }
        if let context, let sender { usage.record(event, of: sender.id, appID: sender.appID, at: context.now) }
        return emit(event, with: result, from: source)
    }

    private func startRequest(isTokenLevel: Bool) async throws -> RequestContext {
        let now = clock()
        if isTokenLevel, let remembered = cache.rememberedConfig() {
            let context = RequestContext(now: now, config: remembered.snapshot, rules: rules)
            context.isInOutageGrace = remembered.basis == .outageGrace
            return context
        }
        do {
            return RequestContext(now: now, config: try await config.current(at: now), rules: rules)
        } catch let failure as StoreError where isTokenLevel {
            // The last known keys can still refuse a forged token, and tell which instance sent a real one.
            let context = RequestContext(now: now, config: config.lastKnown, rules: rules)
            context.configFailure = failure
            return context
        }
    }

    /// For a request that was refused before its checks could start.
    func refuse<Value>(
        _ operation: DecisionEvent.Operation, from source: RequestSource, guardUse: DecisionEvent.GuardUse?,
        for problem: Problem
    ) -> Decision<Value> {
        let event = DecisionEvent(operation, refusal: problem, guardUse: guardUse, source: source)
        return emit(event, with: .failure(problem), from: source)
    }

    private func emit<Value>(_ event: DecisionEvent, with result: Result<Value, Problem>, from source: RequestSource)
        -> Decision<Value>
    {
        events.record(Event(.decision(event), requestID: source.id))
        return Decision(result: result, event: event)
    }

    /// The stored refusal is only for support staff, so a failure to write it does not change the answer.
    private func save(_ problem: Problem, at place: String, with instance: Instance) async {
        guard problem.status == 403 || problem.code == .rateLimited else { return }
        // Every token expires, and storing that would hide the refusal that kept the phone from renewing.
        guard problem.code != .tokenExpired else { return }
        let refusal = RecordedRefusal(code: problem.code, detail: problem.detail, place: place, time: clock())
        if let last = instance.lastRefusal, Self.isRepeat(refusal, of: last) { return }
        cache.note(refusal, of: instance.id)
        do {
            try await store.note(refusal, of: instance.id)
        } catch {
            events.record(Event(.fault("Cannot store the latest refusal of \(instance.id.keyHash): \(error)")))
        }
    }

    private static func isRepeat(_ refusal: RecordedRefusal, of last: RecordedRefusal) -> Bool {
        refusal.code == last.code && refusal.place == last.place
            && abs(refusal.time.timeIntervalSince(last.time)) < refusalInterval
    }
}

extension Problem {
    /// The service's own faults get the action `retry`, so they never cost a phone its key.
    package init(_ error: any Error) {
        switch error {
        case let problem as Problem: self = problem
        case let refusal as VerificationError: self.init(refusal.code, refusal.reason)
        case is StoreError, is HSMError: self = .unavailable
        default: self = .internalFault
        }
    }
}

extension Result where Failure == Problem {
    fileprivate var refusal: Problem? { if case .failure(let problem) = self { problem } else { nil } }
}
