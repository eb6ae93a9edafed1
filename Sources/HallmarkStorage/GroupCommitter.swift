import Dispatch
import HallmarkCore
import HallmarkWire

/// Lets concurrent writes share a commit, so that a slow disk costs latency and not throughput.
///
/// Nothing waits for a batch to fill: a batch is whatever arrived during the commit before it.
final class GroupCommitter<Item: Sendable, Outcome: Sendable>: Sendable {
    private struct State {
        var waiting: [(item: Item, caller: CheckedContinuation<Outcome, any Error>)] = []
        var isCommitting = false
    }

    private let state = Locked(State())
    private let queue: DispatchQueue
    private let batchLimit: Int
    private let waitingLimit: Int
    private let commit: @Sendable ([Item]) throws -> [Outcome]

    /// `commit` runs on `queue` and may block. It returns one outcome for each item, or fails them all.
    init(
        on queue: DispatchQueue, batchLimit: Int = 256, waitingLimit: Int = 4096,
        commit: @escaping @Sendable ([Item]) throws -> [Outcome]
    ) {
        self.queue = queue
        self.batchLimit = batchLimit
        self.waitingLimit = waitingLimit
        self.commit = commit
    }

    var waitingCount: Int { state.withLock { $0.waiting.count } }

    func submit(_ item: Item) async throws -> Outcome {
        try await withCheckedThrowingContinuation { caller in
            state.withLock { state in
                guard state.waiting.count < waitingLimit else {
                    return caller.resume(throwing: StoreError("\(waitingLimit) writes are waiting for the database"))
                }
                state.waiting.append((item, caller))
                if !state.isCommitting { queue.async(execute: commitNextBatch) }
                state.isCommitting = true
            }
        }
    }

    /// One batch a turn, so that other work on the queue is not starved.
    @Sendable private func commitNextBatch() {
        let batch = state.withLock { state in
            defer { state.waiting.removeFirst(min(batchLimit, state.waiting.count)) }
            return Array(state.waiting.prefix(batchLimit))
        }
        let outcomes = Result { try commit(batch.map(\.item)) }
        for (index, entry) in batch.enumerated() { entry.caller.resume(with: outcomes.map { $0[index] }) }
        state.withLock { state in
            state.isCommitting = !state.waiting.isEmpty
            if state.isCommitting { queue.async(execute: commitNextBatch) }
        }
    }
}
