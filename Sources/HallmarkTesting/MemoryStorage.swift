package import Foundation
import HallmarkClient
import HallmarkWire

/// The SDK's storage and locks, in memory.
package final class MemoryStorage: ClientStorage, ProcessLocks {
    package let values = Locked<[String: Data]>([:])
    private let holders = Locked<[String: UUID]>([:])

    package func erase() { values.withLock { $0 = [:] } }

    package func read(_ name: String) -> Data? { values.withLock { $0[name] } }

    package func write(_ value: Data?, to name: String) { values.withLock { $0[name] = value } }

    package func tryLock(_ name: String) -> (@Sendable () -> Void)? {
        let holder = UUID()
        let isTaken = holders.withLock { holders in
            holders[name] = holders[name] ?? holder
            return holders[name] == holder
        }
        guard isTaken else { return nil }
        return { self.holders.withLock { if $0[name] == holder { $0[name] = nil } } }
    }
}
