package import Foundation
import HallmarkWire

/// Limits each client's rate, in bounded memory. When full it forgets the least recent clients, which resets their
/// limits.
package final class RateLimiter<Sender: Hashable & Sendable>: Sendable {
    private let fresh: TokenBucket?
    private let capacity: Int
    private let buckets = Locked<(recent: [Sender: TokenBucket], older: [Sender: TokenBucket])>(([:], [:]))

    /// A client's burst is 30 seconds of its rate. A rate of 0 means no limit.
    package init(perSecond: Int, capacity: Int = 10_000) {
        fresh = perSecond == 0 ? nil : TokenBucket(perSecond: Double(perSecond), burst: 30 * Double(perSecond))
        self.capacity = capacity
    }

    package func take(_ cost: Double, from sender: Sender, at now: Date) -> Bool {
        withBucket(of: sender) { $0.take(cost, at: now) } ?? true
    }

    /// Charges nothing.
    func isWithinLimit(_ sender: Sender, at now: Date) -> Bool { take(0, from: sender, at: now) }

    /// Charges a cost that is known only after the work is done.
    package func charge(_ cost: Double, to sender: Sender, at now: Date) {
        withBucket(of: sender) { $0.charge(cost, at: now) }
    }

    @discardableResult
    private func withBucket<Value>(of sender: Sender, _ use: (inout TokenBucket) -> Value) -> Value? {
        guard let fresh else { return nil }
        return buckets.withLock { buckets in
            var bucket = buckets.recent[sender] ?? buckets.older[sender] ?? fresh
            if buckets.recent.count >= capacity { buckets = ([:], buckets.recent) }
            defer { buckets.recent[sender] = bucket }
            return use(&bucket)
        }
    }
}
