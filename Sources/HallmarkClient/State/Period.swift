import Foundation

/// An interval on the phone's clock, which can be saved.
struct Period: Sendable, Codable, Equatable {
    let start: Date
    let seconds: TimeInterval

    private enum CodingKeys: String, CodingKey {
        case start, seconds
    }

    /// Returns 0 if the clock is now before `start`. Otherwise setting the clock back would extend a token or a
    /// backoff.
    func remaining(at now: Date) -> TimeInterval {
        let elapsed = now.timeIntervalSince(start)
        guard elapsed >= -1 else { return 0 }
        // Rounding must not make a caller wait again after it has waited for exactly `retryAfter`.
        guard seconds - elapsed >= 0.001 else { return 0 }
        return seconds - elapsed
    }

    func isOver(at now: Date) -> Bool { remaining(at: now) == 0 }

    /// Use this for a wait that must not end early. It starts again if the clock is now before its start.
    func restartedIfClockWentBack(to now: Date) -> Period { now < start ? Period(start: now, seconds: seconds) : self }
}
