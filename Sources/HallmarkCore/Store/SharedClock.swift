package import Foundation
import HallmarkWire

/// This replica's view of the ``SharedTime``. Whatever deletes data because of its age asks this clock.
package final class SharedClock: Sendable {
    private let store: any MaintenanceStore
    private let clock: @Sendable () -> Date
    private let uptime: @Sendable () -> TimeInterval
    private let lastReading: Locked<(time: Date, uptime: TimeInterval)>

    package init(
        store: any MaintenanceStore, clock: @escaping @Sendable () -> Date,
        uptime: @escaping @Sendable () -> TimeInterval
    )
        async throws
    {
        self.store = store
        self.clock = clock
        self.uptime = uptime
        let stored = try await store.sharedTime()
        lastReading = Locked((stored?.time ?? clock(), uptime()))
    }

    /// A time that has passed, even if this machine's clock is ahead. Use it to decide what has expired.
    package var earliest: Date { min(clock(), estimate) }

    /// A time that is not in the past, even if this machine's clock is behind. Use it to date what the cleanup will
    /// delete later.
    package var latest: Date {
        let now = clock()
        return estimate.timeIntervalSince(now) > SharedTime.tolerance ? estimate : now
    }

    /// The seconds by which this machine's clock is ahead of the shared time, or 0 if they agree.
    package var offset: TimeInterval {
        let difference = clock().timeIntervalSince(estimate)
        return abs(difference) <= SharedTime.tolerance ? 0 : difference
    }

    func synchronize() async throws {
        let shared = try await store.advanceSharedTime(now: clock(), estimate: estimate)
        lastReading.withLock { $0 = (shared.time, uptime()) }
    }

    private var estimate: Date { lastReading.withLock { $0.time + (uptime() - $0.uptime) } }
}

/// Seconds on a clock that nobody can set. It keeps counting while the machine is suspended.
@Sendable package func systemUptime() -> TimeInterval { processStart.duration(to: .now) / .seconds(1) }

private let processStart = ContinuousClock.now
