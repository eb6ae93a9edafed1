import Foundation

/// What has been said against a key since it last worked. This is the only place that condemns one.
struct Doubts: Sendable, Codable, Equatable {
    private var systemFailures = 0
    /// Runs from the first of them.
    private var systemFailureGrace: Period?
    /// Set by a `reattest` that came with a wait.
    private var reprieve: Period?

    /// A dead key can fail in this vague way for ever, but so can a good one for a moment.
    private static let systemFailureLimit = 3
    private static let graceSeconds: TimeInterval = 300

    /// Takes note of a failure, and returns whether the key should now be replaced.
    mutating func condemn(after error: HallmarkError, at now: Date) -> Bool {
        if error.action == .reattest {
            if let reprieve { return reprieve.remaining(at: now) == 0 }
            reprieve = error.retryAfter.map { Period(start: now, seconds: $0) }
            return reprieve == nil
        }
        guard error.reason == .apple else { return false }
        switch error.appleCode.map(PlatformError.init) {
        case PlatformError.invalidKey?, PlatformError.invalidInput?:
            return true
        case PlatformError.serverUnavailable?:
            return false
        default:
            let grace = systemFailureGrace ?? Period(start: now, seconds: Self.graceSeconds)
            systemFailureGrace = grace
            systemFailures = min(systemFailures, Self.systemFailureLimit - 1) + 1
            return systemFailures == Self.systemFailureLimit && grace.remaining(at: now) == 0
        }
    }
}
