import Foundation
import HallmarkCore
import HallmarkWire

/// Tries the HSM's keys in the background, so that even an idle replica reports a failure and reconnects.
struct SigningJob: Sendable {
    let service: Components
    let telemetry: Telemetry

    /// Returns once its task is cancelled.
    func run() async {
        var lastFailure: String?
        var warned: [String] = []
        repeat {
            let check = service.config.lastKnown.signingCheck(at: service.clock())
            let warnings = check.warnings
            for warning in warnings where !warned.contains(warning) {
                telemetry.log.record("warning", ["remark": warning])
            }
            warned = warnings

            var failure: String?
            do { try await check.requireEachSigns() } catch { failure = "\(error)" }
            service.isSigningFailing.withLock { $0 = failure != nil }
            if let failure, failure != lastFailure { telemetry.record(Event(.fault("Cannot sign: \(failure)"))) }
            if failure == nil, lastFailure != nil {
                telemetry.log.record("recovered", ["remark": "The HSM signs again."])
            }
            lastFailure = failure
        } while (try? await Task.sleep(for: .seconds(lastFailure == nil ? 10 : 2))) != nil
    }
}
