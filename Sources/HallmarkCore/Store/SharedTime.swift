package import Foundation

/// The time as the database records it, which no single machine's clock can move.
///
/// It follows any clock that agrees with it. Otherwise it advances only as fast as a replica's monotonic clock, so a
/// clock that jumps ahead cannot make the cleanup delete what is still needed.
package struct SharedTime: Sendable, Equatable {
    package var time: Date
    /// The value of `time` when clocks began to disagree with it. Nil while some replica's clock agrees.
    package var disputedSince: Date?

    /// A clock this close to `time` agrees with it.
    static let tolerance: TimeInterval = 600
    /// After an outage every clock is ahead, and is right. So clocks are believed once all have disagreed for this long.
    static let longestDispute: TimeInterval = 86_400

    package init(time: Date, disputedSince: Date? = nil) {
        self.time = time
        self.disputedSince = disputedSince
    }

    /// The next value to store.
    /// - Parameters:
    ///   - now: This replica's clock.
    ///   - estimate: The value that this replica last read, plus the monotonic time since.
    package func advanced(now: Date, estimate: Date) -> SharedTime {
        let expected = max(time, estimate)
        if abs(now.timeIntervalSince(expected)) <= Self.tolerance { return SharedTime(time: now) }
        let since = disputedSince ?? expected
        if expected.timeIntervalSince(since) >= Self.longestDispute { return SharedTime(time: now) }
        return SharedTime(time: expected, disputedSince: since)
    }
}
