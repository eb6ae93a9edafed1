package import Foundation
import HallmarkCrypto
import HallmarkWire

/// Stores the ``UsageRecorder``'s counts, and brings the stored findings up to date.
package struct UsageJob: Sendable {
    package static let interval = Duration.seconds(2)

    /// A transaction holds this many instances' locks, so it must be short.
    private static let batch = 100
    /// How many instances each run reads in its pass over them all, usually and after a change of policy.
    private static let usualPace = 500
    private static let quickPace = 5000
    private static let pauseBetweenPasses: TimeInterval = 60
    /// A run's counts are stored in about this many transactions, with a pause between them.
    private static let steps = 50
    private static let stepPause = Duration.milliseconds(20)

    /// Spreads a run over a second. In one burst, its work would delay the requests that share the database.
    package var pause: @Sendable (Duration) async -> Void = { _ in }

    private let recorder: UsageRecorder
    private let store: any UsageStore & AdminStore & ChangeLog
    private let config: ConfigCache
    private let cache: InstanceCache
    private let apps: AppRegistry
    private let storesActivity: Bool
    private let clock: @Sendable () -> Date
    private var logPosition: LogPosition?
    private var policyVersion: Int
    /// Each replica starts at a random ID, so that frequent restarts leave no instance out.
    private var lastRead = Data([.random(in: 0...255)])
    private var isFirstPass = true
    private var pace = usualPace
    private var passEndedAt = Date.distantPast

    package init(
        recorder: UsageRecorder, store: any UsageStore & AdminStore & ChangeLog, config: ConfigCache,
        cache: InstanceCache, apps: AppRegistry,
        storesActivity: Bool, clock: @escaping @Sendable () -> Date
    ) {
        self.recorder = recorder
        self.store = store
        self.config = config
        self.cache = cache
        self.apps = apps
        self.storesActivity = storesActivity
        self.clock = clock
        policyVersion = config.lastKnown.policyVersion
    }

    package func storeDueCounts() async throws { try await write(recorder.takeDue(at: clock())) }

    package func storeAllCounts() async throws { try await write(recorder.takeAll()) }

    /// A write that fails may still have been stored, so it is not sent again. The rest of the run is dropped too,
    /// because counts that outlast an outage would be added to the wrong hour.
    private func write(_ uses: [(id: InstanceID, use: RecentUse)]) async throws {
        let size = min(max(uses.count / Self.steps, 10), Self.batch)
        for start in stride(from: 0, to: uses.count, by: size) {
            if start > 0, uses.count <= Self.steps * Self.batch { await pause(Self.stepPause) }
            let batch = uses[start...].prefix(size).map { ($0.id, Optional($0.use)) }
            do { for id in try await store.review(batch, by: makeReview()) { cache.evict(id) } } catch {
                recorder.countAsDropped(uses[start...].map(\.use))
                throw error
            }
        }
    }

    /// A change of policy, or time alone, can change the findings of an instance that sends nothing.
    package mutating func reviewFindings() async throws {
        let logged = try await store.changes(after: logPosition, limit: Self.quickPace)
        try await review(store.instances(withIDs: Array(Set(logged.changed ?? []))))
        logPosition = logged.end
        if config.lastKnown.policyVersion != policyVersion {
            policyVersion = config.lastKnown.policyVersion
            (lastRead, pace, passEndedAt) = (Data(), Self.quickPace, .distantPast)
        }
        try await continuePass()
    }

    private mutating func continuePass() async throws {
        guard abs(clock().timeIntervalSince(passEndedAt)) >= Self.pauseBetweenPasses else { return }
        for _ in 0..<pace / Self.batch {
            let page = try await store.instances(after: lastRead, account: nil, limit: Self.batch)
            try await review(page)
            lastRead = page.last?.id.bytes ?? Data()
            guard page.count < Self.batch else {
                await pause(.seconds(1) / (pace / Self.batch))
                continue
            }
            (lastRead, pace, passEndedAt) = (Data(), Self.usualPace, isFirstPass ? .distantPast : clock())
            isFirstPass = false
            return
        }
    }

    private func review(_ instances: [Instance]) async throws {
        let review = makeReview()
        let outdated = instances.filter(review.wouldChange).map(\.id)
        for start in stride(from: 0, to: outdated.count, by: Self.batch) {
            _ = try await store.review(outdated[start...].prefix(Self.batch).map { ($0, nil) }, by: review)
        }
    }

    private func makeReview() -> InstanceReview {
        InstanceReview(config: config.lastKnown, apps: apps, storesActivity: storesActivity, at: clock())
    }
}
