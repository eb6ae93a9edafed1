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
        async let sweeping: Void = keepSweeping()
        async let exchanging: Void = keepExchangingReceipts()
        async let refreshing: Void = keepRefreshing()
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
        var wasFailing = false
        await repeatUsageJob { job in
            do {
                try await job.reviewFindings()
                wasFailing = false
            } catch {
                if !wasFailing { telemetry.record(Event(.fault("Cannot review the stored findings: \(error)"))) }
                wasFailing = true
            }
        }
    }

    private func keepSearchingForLeaks() async {
        var search = service.makeLeakSearch()
        var wasFailing = false
        while (try? await Task.sleep(for: .seconds(1))) != nil {
            do {
                try await search.runIfNeeded()
                wasFailing = false
            } catch {
                if Task.isCancelled { return }
                if !wasFailing { telemetry.record(Event(.fault("Cannot revoke leaked keys' attestations: \(error)"))) }
                wasFailing = true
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
        var wasFailing = false
        while (try? await Task.sleep(for: ChangeLogFollower.interval)) != nil {
            do {
                try await follower.read()
                wasFailing = false
            } catch {
                if !wasFailing { telemetry.record(Event(.fault("Cannot read the change log: \(error)"))) }
                wasFailing = true
            }
        }
    }

    /// Even an idle replica must publish a new signing key in time.
    private func keepRefreshing() async {
        var wasUnreachable = false
        var generation = service.config.lastKnown.generation
        while (try? await Task.sleep(for: .seconds(1))) != nil {
            do {
                try await service.health.requireReady()
                if wasUnreachable { telemetry.log.record("recovered") }
                wasUnreachable = false
                let latest = service.config.lastKnown.generation
                if latest != generation { telemetry.log.record("warning", ["remark": Self.restoreWarning]) }
                generation = latest
            } catch {
                if !wasUnreachable { telemetry.record(Event(.fault("Cannot use the database: \(error)"))) }
                wasUnreachable = true
            }
        }
    }

    private static let restoreWarning =
        "The database was restored, or a failover may have lost commits. Earlier challenges and proofs are now refused. "
        + "Repeat the latest admin changes, which this log's admin lines list."

    private func keepSweeping() async {
        var sweeper = service.makeSweeper()
        var wasClockOff = false
        repeat {
            do {
                let deleted = try await sweeper.sweep()
                telemetry.record(Event(.sweep(idleInstancesDeleted: deleted)))
            } catch {
                telemetry.record(Event(.fault("Cannot delete old records: \(error)")))
            }
            let offset = Int(service.sharedClock.offset)
            if offset != 0, !wasClockOff {
                telemetry.log.record("warning", ["remark": Self.clockWarning(offset: offset)])
            }
            wasClockOff = offset != 0
        } while (try? await Task.sleep(for: .seconds(60))) != nil
    }

    private static func clockWarning(offset: Int) -> String {
        guard offset > 0 else {
            return "This machine's clock is \(-offset) seconds behind the time that the database records. Check it."
        }
        return "This machine's clock is \(offset) seconds ahead of the time that the database records. That is normal "
            + "after the service has been stopped for that long. Otherwise, correct the clock within a day."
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
