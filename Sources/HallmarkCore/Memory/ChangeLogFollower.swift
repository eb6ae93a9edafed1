package import Foundation
import HallmarkWire

/// Reads the change log into an ``InstanceCache``, which renews its lease. A cache may have only one follower.
package struct ChangeLogFollower: Sendable {
    /// Several reads in a row may be late before the lease ends.
    package static let interval = Duration.milliseconds(200)
    /// A read is overdue after this many ticks, which is just before the lease ends. So requests rarely wait for it.
    private static let overdueTicks = 6
    private static let tick = Duration.milliseconds(100)
    /// A replica that is further behind than this empties its cache.
    private static let batchLimit = 5000
    /// By then, every replica has a new policy, and has committed what it accepted under the old one.
    private static let policySettlingTime: TimeInterval = 30
    private static let expiryInterval: TimeInterval = 60

    private let log: any ChangeLog
    private let cache: InstanceCache
    private let config: ConfigCache
    private let sharedClock: SharedClock
    private let clock: @Sendable () -> Date
    private var policy: PolicyLoader.Key?
    private var policySettlesAt = TimeInterval.infinity
    private var revocationsRead = LogPosition.start
    private var nextExpiryAt = -TimeInterval.infinity

    package init(
        log: any ChangeLog, cache: InstanceCache, config: ConfigCache, sharedClock: SharedClock,
        clock: @escaping @Sendable () -> Date
    ) {
        self.log = log
        self.cache = cache
        self.config = config
        self.sharedClock = sharedClock
        self.clock = clock
    }

    package mutating func read() async throws {
        // Counting short sleeps, rather than timing the read, keeps a pause of this process from looking like an outage.
        let watchdog = Task { [cache] in
            for _ in 0..<Self.overdueTicks { try await Task.sleep(for: Self.tick) }
            cache.state.withLock { $0.isLogUnreadable = true }
        }
        var hasFailed = true
        defer {
            watchdog.cancel()
            cache.state.withLock { $0.isLogUnreadable = hasFailed }
        }
        try await readOnce()
        hasFailed = false
    }

    private mutating func readOnce() async throws {
        let began = cache.uptime()
        let snapshot = try await config.refresh(at: clock())
        // The previous release changes rows and writes no log.
        guard snapshot.isFinalized else { return }
        let batch = try await log.changes(after: cache.state.withLock { $0.rows.position }, limit: Self.batchLimit)
        // This read comes second, so that it finds every revocation for which `batch` evicts a row.
        let knowsAllRevocations = try await readRevocations(at: began)
        let evictsAll = policyOutdatesRows(in: snapshot, at: began)
        cache.state.withLock { state in
            if evictsAll { state.rows.evictAll() }
            state.rows.apply(batch, readFrom: began)
            if knowsAllRevocations { state.revocations.completeAt = began }
        }
    }

    /// A writer logs an assertion only if it crosses a threshold of the writer's own policy. So rows are dropped when
    /// the policy changes, and again once no writer can still be using the old one.
    private mutating func policyOutdatesRows(in snapshot: ConfigSnapshot, at now: TimeInterval) -> Bool {
        let latest = PolicyLoader.Key(version: snapshot.policyVersion, generation: snapshot.keyring.generation)
        if latest != policy {
            policy = latest
            policySettlesAt = latest.version == 0 ? .infinity : now + Self.policySettlingTime
            return true
        }
        guard now >= policySettlesAt else { return false }
        policySettlesAt = .infinity
        return true
    }

    /// Returns whether the cache now has them all.
    private mutating func readRevocations(at uptime: TimeInterval) async throws -> Bool {
        guard cache.outageGrace > 0 else { return false }
        let now = sharedClock.earliest
        if uptime >= nextExpiryAt {
            cache.state.withLock { $0.revocations.removeExpired(at: now) }
            nextExpiryAt = uptime + Self.expiryInterval
        }
        while !cache.state.withLock({ $0.revocations.isFull }) {
            let batch = try await log.revocations(
                after: revocationsRead, since: now - Revocation.lifetime, limit: Self.batchLimit)
            cache.state.withLock { $0.revocations.add(batch.revocations) }
            revocationsRead = batch.end
            if !batch.hasMore { return true }
        }
        return false
    }
}
