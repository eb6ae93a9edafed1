package import Foundation
import HallmarkWire

/// The phone's clock. It may be wrong, so it is only ever compared with itself.
package protocol ClientClock: Sendable {
    var now: Date { get }

    /// Runs `action` after a delay. Returns a function that cancels the timer.
    func schedule(after seconds: TimeInterval, _ action: @escaping @Sendable () async -> Void) -> @Sendable () -> Void
}

struct SystemClock: ClientClock {
    var now: Date { Date() }

    func schedule(after seconds: TimeInterval, _ action: @escaping @Sendable () async -> Void) -> @Sendable () -> Void {
        let timer = Task {
            try await Task.sleep(nanoseconds: UInt64(seconds.clamped(to: 0...1e7) * 1e9))
            // The action gets its own task, so that cancelling the timer does not cancel an action that has started.
            Task { await action() }
        }
        return { timer.cancel() }
    }
}

extension ClientClock {
    /// Throws `timed_out` after `seconds`, even if `work` never ends. `work` is not cancelled.
    func withTimeout<Value: Sendable>(
        _ seconds: TimeInterval, at stage: Hallmark.Stage, _ work: @escaping @Sendable () async throws -> Value
    ) async throws -> Value {
        let race = Race<Value>()
        let cancel = schedule(after: seconds) {
            race.finish(
                .failure(HallmarkError(.timedOut, at: stage, String(format: "No answer came in %g s.", seconds))))
        }
        defer { cancel() }
        return try await race.run(work)
    }

    func sleep(_ seconds: TimeInterval) async {
        await withCheckedContinuation { sleeper in _ = schedule(after: seconds) { sleeper.resume() } }
    }
}
