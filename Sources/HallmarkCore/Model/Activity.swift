package import Foundation
import HallmarkWire

/// How fast an instance has been signing. Only accepted assertions count, so a forger cannot raise these figures.
package struct Activity: Sendable, Equatable {
    package var lastSeenAt: Date
    /// A new hour starts with the first assertion after the previous hour has ended.
    package var hourStartedAt = Date(timeIntervalSince1970: 0)
    package var assertionsInHour = 0
    /// The largest rise of the counter in one step. It is kept for a day, so that the next request does not hide it.
    package var largestJump = 0
    package var jumpedAt = Date(timeIntervalSince1970: 0)

    package init(lastSeenAt: Date) { self.lastSeenAt = lastSeenAt }

    package func isOnAnotherDay(than other: Activity) -> Bool {
        lastSeenAt.unixSeconds / 86_400 != other.lastSeenAt.unixSeconds / 86_400
    }

    func assertions(at now: Date) -> Int { abs(now.timeIntervalSince(hourStartedAt)) < 3600 ? assertionsInHour : 0 }

    func jump(at now: Date) -> Int { abs(now.timeIntervalSince(jumpedAt)) < 86_400 ? largestJump : 0 }

    mutating func countAssertion(rise: Int, at now: Date) {
        // A clock that is behind must not make an active instance look idle.
        lastSeenAt = max(lastSeenAt, now)
        assertionsInHour = assertions(at: now) + 1
        if assertionsInHour == 1 { hourStartedAt = now }
        guard rise >= jump(at: now) else { return }
        largestJump = rise
        jumpedAt = now
    }
}
