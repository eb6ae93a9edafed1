import Foundation
import HallmarkWire

/// Writes log lines on a queue of its own, so that a reader which stalls costs lines and not the service.
final class LogWriter: Sendable {
    private let queue = DispatchQueue(label: "hallmark.log")
    private let counts = Locked((waiting: 0, dropped: 0))
    private let write: @Sendable (String) -> Void
    private let waitingLimit: Int

    init(waitingLimit: Int = 4096, write: @escaping @Sendable (String) -> Void = Terminal.log) {
        self.waitingLimit = waitingLimit
        self.write = write
    }

    @Sendable func add(_ line: String) {
        counts.withLock { counts in
            guard counts.waiting < waitingLimit else {
                counts.dropped += 1
                return
            }
            counts.waiting += 1
            queue.async { self.writeNow(line) }
        }
    }

    /// Gives the lines that are waiting a second to go out.
    func finish() {
        let done = DispatchSemaphore(value: 0)
        queue.async { done.signal() }
        _ = done.wait(timeout: .now() + 1)
    }

    private func writeNow(_ line: String) {
        write(line)
        let dropped = counts.withLock { counts in
            defer { counts = (counts.waiting - 1, 0) }
            return counts.dropped
        }
        guard dropped > 0 else { return }
        write(#"{"event":"warning","remark":"The log's reader is too slow: \#(dropped) lines were dropped."}"#)
    }
}
