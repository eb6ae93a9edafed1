import Foundation
import HallmarkCore

/// Runs a ``Sweeper`` every minute, and warns if this machine's clock differs from the time that the database records.
struct SweepJob: Sendable {
    let service: Components
    let telemetry: Telemetry

    /// Returns once its task is cancelled.
    func run() async {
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
}
