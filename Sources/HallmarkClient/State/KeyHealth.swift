import Foundation

/// The failures of a key since it last worked. Only this type decides that a key must be replaced.
///
/// The phone's clock can jump, so one reading of it must not turn a brief system failure into a replacement.
struct KeyHealth: Sendable, Codable, Equatable {
    private struct FailureStreak: Sendable, Codable, Equatable {
        var count: Int
        /// The grace period starts at the last counted failure. Failures during it are not counted.
        var grace: Period

        private enum CodingKeys: String, CodingKey {
            case count, grace
        }
    }

    /// Failures are counted by stage, because the App Attest key can work while its auth key is dead.
    private var systemFailures: [String: FailureStreak] = [:]
    /// The `Retry-After` that came with a `reattest`. The key is not replaced until it is over.
    private var reattestDelay: Period?

    private enum CodingKeys: String, CodingKey {
        case systemFailures
        case reattestDelay = "reprieve"
    }

    /// A dead key can give `unknownSystemFailure` forever, but a good key can give it briefly. Three failures have
    /// two intervals between them, and a jump of the clock can shorten only one.
    private static let systemFailureLimit = 3
    private static let graceSeconds: TimeInterval = 150

    /// Whether the error may be the key's fault. Network failures, denials and Apple's outages are not.
    static func countsAgainstKey(_ error: HallmarkError) -> Bool {
        if error.action == .reattest { return true }
        guard error.cause == .apple else { return false }
        return error.appleCode != PlatformError.serverUnavailable.code
    }

    /// Records a failure, and returns whether the key should now be replaced.
    mutating func shouldReplace(after error: HallmarkError, at now: Date) -> Bool {
        guard Self.countsAgainstKey(error) else { return false }
        if error.action == .reattest { return recordReattest(retryAfter: error.retryAfter, at: now) }
        if error.meansInvalidKey { return true }
        return recordSystemFailure(in: error.stage, at: now)
    }

    /// Success resets this stage's failure count. Only a successful renewal cancels a pending `reattest`.
    mutating func recordSuccess(at stage: Hallmark.Stage) {
        systemFailures[stage.rawValue] = nil
        if stage == .renew { reattestDelay = nil }
    }

    private mutating func recordReattest(retryAfter: TimeInterval?, at now: Date) -> Bool {
        if let wait = reattestDelay?.restartedIfClockWentBack(to: now) {
            reattestDelay = wait
            return wait.isOver(at: now)
        }
        guard let retryAfter else { return true }
        reattestDelay = Period(start: now, seconds: retryAfter)
        return false
    }

    private mutating func recordSystemFailure(in stage: Hallmark.Stage, at now: Date) -> Bool {
        let nextGrace = Period(start: now, seconds: Self.graceSeconds)
        guard var streak = systemFailures[stage.rawValue] else {
            systemFailures[stage.rawValue] = FailureStreak(count: 1, grace: nextGrace)
            return false
        }
        defer { systemFailures[stage.rawValue] = streak }
        streak.grace = streak.grace.restartedIfClockWentBack(to: now)
        guard streak.grace.isOver(at: now) else { return false }
        guard streak.count < Self.systemFailureLimit - 1 else { return true }
        streak.count = max(streak.count, 1) + 1
        streak.grace = nextGrace
        return false
    }
}
