package import Foundation
import HallmarkWire

/// Builds the console's overview from the stored statistics.
package struct OverviewReader: Sendable {
    private let store: any StatisticsStore
    private let config: ConfigCache
    private let scope: PolicyScope
    private let clock: @Sendable () -> Date

    /// Reading this many instances does not delay requests noticeably.
    package static let riskSampleSize = 10_000

    package init(
        store: any StatisticsStore, config: ConfigCache, scope: PolicyScope, clock: @escaping @Sendable () -> Date
    ) {
        self.store = store
        self.config = config
        self.scope = scope
        self.clock = clock
    }

    /// With a `platform`, every figure counts only that platform's requests and phones.
    package func overview(
        of range: StatisticsRange, on platform: StatisticsPlatform? = nil, sampleSize: Int = riskSampleSize
    ) async throws -> Overview {
        let now = clock()
        let snapshot = try await config.current(at: now)
        let rows = try await store.statistics(over: range, at: now).filter {
            platform == nil || $0.statistic.platform == platform
        }
        let table = StatisticsTable(rows: rows, range: range, now: now)
        // Only Apple has a risk metric.
        var sample = RiskSample()
        if platform == nil || platform == .apple {
            sample = try await store.riskMetrics(amongFirst: sampleSize, since: now - RiskMetric.lifetime)
        }
        return Overview(
            range: range, platform: platform, start: range.start(at: now), step: range.step, time: now,
            emulated: snapshot.keyring.isUnderTestRoot, apps: scope.appIDs, policyVersion: snapshot.policyVersion,
            guards: scope.guards.sorted { $0.key < $1.key }.map { name, rule in
                table.figures(ofGuard: name, at: rule.level, under: snapshot.policy.enforcement(of: name, rule))
            },
            enrolments: table.enrolments,
            refusals: table.refusals(among: { _ in true }, adapt: { $0 }), devices: table.devices,
            risk: Overview.Risk(sample, threshold: snapshot.policy.shared.thresholds.riskMetric))
    }
}

extension Overview.Risk {
    fileprivate init(_ sample: RiskSample, threshold: Int) {
        self.init(
            threshold: threshold, instances: sample.instancesByMetric.values.reduce(0, +),
            sampled: sample.last.map(shareOfInstances) ?? 1,
            spread: sample.instancesByMetric.compactMap { keys, count in keys.map { Bar(keys: $0, instances: count) } }
                .sorted { $0.keys < $1.keys })
    }
}
