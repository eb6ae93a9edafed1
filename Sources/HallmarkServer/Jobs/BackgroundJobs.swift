import Foundation
import HallmarkApple
import HallmarkCore

/// The work that runs on a timer.
struct BackgroundJobs: Sendable {
    let service: Components
    let telemetry: Telemetry
    let statusList: StatusListJob?

    /// Returns once its task is cancelled.
    func run(follower: ChangeLogFollower) async {
        async let following: Void = keepFollowing(follower)
        async let sweeping: Void = SweepJob(service: service, telemetry: telemetry).run()
        async let exchanging: Void = keepExchangingReceipts()
        async let refreshing: Void = RefreshJob(service: service, telemetry: telemetry).run()
        async let counting: Void = keepWritingStatistics()
        async let updating: Void = keepUpdatingStatusList()
        async let storing: Void = keepStoringUsage()
        async let reviewing: Void = keepReviewingFindings()
        async let signing: Void = SigningJob(service: service, telemetry: telemetry).run()
        async let searching: Void = keepSearchingForLeaks()
        _ = await (
            following, sweeping, exchanging, refreshing, counting, updating, storing, reviewing, signing, searching
        )
    }

    func writeStatistics() async throws { try await telemetry.statistics.write(to: service.store, at: service.clock()) }

    func writeStatisticsOrLog() async {
        do { try await writeStatistics() } catch {
            telemetry.record(Event(.fault("Cannot store the console's latest figures, so they are lost: \(error)")))
        }
    }

    func storeAllUsageOrLog() async { await storeUsageOrLog(with: service.makeUsageJob().storeAllCounts) }

    private func storeUsageOrLog(with store: () async throws -> Void) async {
        do { try await store() } catch {
            telemetry.record(Event(.fault("Cannot store the latest counts of requests, so they are lost: \(error)")))
        }
    }

    private func keepStoringUsage() async {
        await repeatUsageJob { await storeUsageOrLog(with: $0.storeDueCounts) }
    }

    /// A run's own time counts toward the interval. A stop ends its pauses, but not its writes.
    private func repeatUsageJob(_ run: (inout UsageJob) async -> Void) async {
        var job = service.makeUsageJob()
        job.pause = { try? await Task.sleep(for: $0) }
        var next = ContinuousClock.now + UsageJob.interval
        while (try? await Task.sleep(until: next)) != nil, !Task.isCancelled {
            next = .now + UsageJob.interval
            await run(&job)
        }
    }

    private func keepReviewingFindings() async {
        var failures = FailureStreak(reportingTo: telemetry)
        await repeatUsageJob { job in
            do {
                try await job.reviewFindings()
                failures.recordSuccess()
            } catch {
                failures.recordFailure("Cannot review the stored findings: \(error)")
            }
        }
    }

    private func keepSearchingForLeaks() async {
        var search = service.makeLeakSearch()
        var failures = FailureStreak(reportingTo: telemetry)
        while (try? await Task.sleep(for: .seconds(1))) != nil {
            do {
                try await search.runIfNeeded()
                failures.recordSuccess()
            } catch {
                if Task.isCancelled { return }
                failures.recordFailure("Cannot revoke leaked keys' attestations: \(error)")
            }
        }
    }

    private func keepWritingStatistics() async {
        while (try? await Task.sleep(for: .seconds(5))) != nil { await writeStatisticsOrLog() }
    }

    private func keepUpdatingStatusList() async {
        var job = statusList
        await job?.run()
    }

    private func keepFollowing(_ follower: ChangeLogFollower) async {
        var follower = follower
        var failures = FailureStreak(reportingTo: telemetry)
        while (try? await Task.sleep(for: ChangeLogFollower.interval)) != nil {
            do {
                try await follower.read()
                failures.recordSuccess()
            } catch {
                failures.recordFailure("Cannot read the change log: \(error)")
            }
        }
    }

    private func keepExchangingReceipts() async {
        guard var worker = service.makeReceiptWorker() else { return }
        while !Task.isCancelled {
            // The queue gives out one share of receipts in each second of the clock.
            var next = Date(timeIntervalSince1970: Date().timeIntervalSince1970.rounded(.down) + 1.01)
            do {
                let round = try await worker.runRound()
                telemetry.record(Event(.receiptRound(round)))
            } catch {
                telemetry.record(Event(.fault("Cannot exchange receipts: \(error)")))
                next += 10
            }
            try? await Task.sleep(for: .seconds(min(max(next.timeIntervalSinceNow, 0), 11)))
        }
    }
}
