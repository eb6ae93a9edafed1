import Dispatch
import HallmarkWire

/// Limits the time for which each request waits for the database, in all of its calls together.
///
/// Only waiting counts, so a call to Apple uses none of the time. A request that never waits reads no clock and starts
/// no timer. Those that do wait share one timer.
package final class DatabaseDeadline: Sendable {
    /// The time that one request has left. The deadline's lock guards it.
    private final class Budget: @unchecked Sendable {
        let deadline: DatabaseDeadline
        var remaining: Duration

        init(of deadline: DatabaseDeadline) {
            self.deadline = deadline
            remaining = deadline.limit
        }
    }

    private struct State {
        var waits: [ObjectIdentifier: (end: ContinuousClock.Instant, expire: @Sendable () -> Void)] = [:]
        var isTimerSet = false
        /// Set when a wait expires, and cleared by ``recordRecovery()``.
        var isSilent = false
    }

    /// This is well under the five seconds for which the printed proxy configurations wait.
    package static let standardLimit = Duration.seconds(2)
    package static let expired = StoreError("the database did not answer in time")

    private static let timerInterval = DispatchTimeInterval.milliseconds(25)

    /// `Task {}` inherits this, so work that outlives its request must use `Task.detached`.
    @TaskLocal private static var budget: Budget?

    private let limit: Duration
    private let now: @Sendable () -> ContinuousClock.Instant
    private let state = Locked(State())
    /// A serial queue gets a thread even when every other thread is blocked.
    private let timerQueue = DispatchQueue(label: "hallmark.deadline")

    package init(limit: Duration = standardLimit, now: @escaping @Sendable () -> ContinuousClock.Instant = { .now }) {
        self.limit = limit
        self.now = now
    }

    /// A deadline that never passes, for commands and tests.
    package static var never: DatabaseDeadline {
        let start = ContinuousClock.now
        return DatabaseDeadline { start }
    }

    package var waitingCount: Int { state.withLock { $0.waits.count } }

    /// Runs one request. Once its time is used up, its calls to the store throw ``expired``.
    package func bound<Value>(_ request: () async throws -> Value) async rethrows -> Value {
        try await Self.$budget.withValue(Budget(of: self), operation: request)
    }

    /// A guard that observes some clients passes them whatever the database says. So the current request gets a quarter
    /// of the time, which is how a silent database is noticed, and no time while the database is known to be silent.
    package static func shortenForObserving() {
        guard let budget else { return }
        let deadline = budget.deadline
        deadline.state.withLock { budget.remaining = $0.isSilent ? .zero : min(budget.remaining, deadline.limit / 4) }
    }

    /// Call this when a health check has passed.
    package func recordRecovery() { state.withLock { $0.isSilent = false } }

    /// Calls `start`, and waits until that job answers or the current request's time is used up. Outside a request
    /// there is no limit.
    package static func wait<Value>(for start: (Waiter<Value>) -> Void) async throws -> Value {
        let waiter = Waiter<Value>()
        guard let budget else { return try await waiter.wait(for: start) }
        return try await budget.deadline.wait(as: waiter, within: budget, for: start)
    }

    /// Waits for a task that other requests share, and which goes on if this request's time is used up.
    static func wait<Value>(for task: Task<Value, any Error>) async throws -> Value {
        try await wait { waiter in Task.detached { waiter.resume(with: await task.result) } }
    }

    private func wait<Value>(as waiter: Waiter<Value>, within budget: Budget, for start: (Waiter<Value>) -> Void)
        async throws -> Value
    {
        let id = ObjectIdentifier(waiter)
        let end = try state.withLock { _ in
            guard budget.remaining > .zero else { throw Self.expired }
            return now() + budget.remaining
        }
        defer {
            state.withLock { state in
                state.waits[id] = nil
                budget.remaining = end - now()
            }
        }
        return try await waiter.wait { waiter in
            state.withLock { state in
                state.waits[id] = (end, { waiter.resume(with: .failure(Self.expired)) })
                if !state.isTimerSet { setTimer(&state) }
            }
            start(waiter)
        }
    }

    private func setTimer(_ state: inout State) {
        state.isTimerSet = true
        timerQueue.asyncAfter(deadline: .now() + Self.timerInterval, execute: expireOverdueWaits)
    }

    @Sendable private func expireOverdueWaits() {
        let overdue = state.withLock { state in
            let now = now()
            let overdue = state.waits.filter { $0.value.end <= now }
            for id in overdue.keys { state.waits[id] = nil }
            if !overdue.isEmpty { state.isSilent = true }
            state.isTimerSet = false
            if !state.waits.isEmpty { setTimer(&state) }
            return overdue
        }
        for wait in overdue.values { wait.expire() }
    }
}
