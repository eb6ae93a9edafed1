import Foundation
import HallmarkCore

/// Checks the database and loads its changes every second. Even an idle replica must publish a new signing key in time.
struct RefreshJob: Sendable {
    let service: Components
    let telemetry: Telemetry

    /// Returns once its task is cancelled.
    func run() async {
        var failures = FailureStreak(reportingTo: telemetry)
        var generation = service.config.lastKnown.generation
        while (try? await Task.sleep(for: .seconds(1))) != nil {
            do {
                try await service.health.requireReady()
                if failures.isFailing { telemetry.log.record("recovered") }
                failures.recordSuccess()
                let latest = service.config.lastKnown.generation
                if latest != generation { telemetry.log.record("warning", ["remark": Self.restoreWarning]) }
                generation = latest
            } catch {
                failures.recordFailure("Cannot use the database: \(error)")
            }
        }
    }

    private static let restoreWarning =
        "The database was restored, or a failover may have lost commits. Earlier challenges and proofs are now refused. "
        + "Repeat the latest admin changes, which this log's admin lines list."
}
