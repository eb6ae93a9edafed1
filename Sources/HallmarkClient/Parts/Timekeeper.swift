package import Foundation
import HallmarkWire

/// The device's clock. It may be wrong, so it is only ever compared with itself.
package protocol Timekeeper: Sendable {
    var now: Date { get }

    /// Returns a function that cancels.
    func schedule(after seconds: TimeInterval, _ action: @escaping @Sendable () async -> Void) -> @Sendable () -> Void
}

struct SystemTimekeeper: Timekeeper {
    var now: Date { Date() }

    func schedule(after seconds: TimeInterval, _ action: @escaping @Sendable () async -> Void) -> @Sendable () -> Void {
        let timer = Task {
            try await Task.sleep(nanoseconds: UInt64(seconds.clamped(to: 0...1e7) * 1e9))
            // In a task of its own, so that cancelling the timer does not cancel what it began.
            Task { await action() }
        }
        return { timer.cancel() }
    }
}

extension Timekeeper {
    /// Stops waiting after `seconds`, even for work that never ends. The work is left to finish.
    func limit<Value: Sendable>(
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

    func pause(_ seconds: TimeInterval) async {
        await withCheckedContinuation { sleeper in _ = schedule(after: seconds) { sleeper.resume() } }
    }
}

/// Gives one waiter whichever comes first: its work's result, its own cancellation, or a result from outside.
final class Race<Value: Sendable>: Sendable {
    private let state = Locked<(result: Result<Value, any Error>?, waiter: CheckedContinuation<Value, any Error>?)>(
        (nil, nil))

    func finish(_ result: Result<Value, any Error>) {
        let waiter: CheckedContinuation<Value, any Error>? = state.withLock { state in
            guard state.result == nil else { return nil }
            state.result = result
            return state.waiter
        }
        waiter?.resume(with: result)
    }

    func run(_ work: @escaping @Sendable () async throws -> Value) async throws -> Value {
        try Task.checkCancellation()
        Task {
            do { finish(.success(try await work())) } catch { finish(.failure(error)) }
        }
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { waiter in
                let early = state.withLock { state in
                    state.waiter = waiter
                    return state.result
                }
                if let early { waiter.resume(with: early) }
            }
        } onCancel: {
            finish(.failure(CancellationError()))
        }
    }
}

/// A span of the device's time, which can be saved.
struct Span: Sendable, Codable, Equatable {
    let start: Date
    let seconds: TimeInterval

    /// Once the clock is set back nothing can be told, and the span counts as over: a wait or a token must not last
    /// until the clock catches up.
    func remaining(at now: Date) -> TimeInterval {
        let elapsed = now.timeIntervalSince(start)
        return elapsed < -1 ? 0 : max(0, seconds - elapsed)
    }
}
