package import Foundation
package import HallmarkCore
import HallmarkDeviceCheck

/// Lets one write of DeviceCheck's bits run at a time, across all replicas.
///
/// Apple has no compare-and-set, and a device token does not name its phone. So any two writes could be to the same
/// one.
package struct BitsWriteLock: Sendable {
    private let store: any LeaseStore
    private let events: any EventSink
    private let clock: @Sendable () -> Date
    private let localWriters = ConcurrencyLimiter(waitingLimit: 32)

    /// A request must get the lock within this many seconds. Its two calls then end before its own deadline does, so no
    /// bit is set for a caller who has been told to try again.
    private static let longestWait: TimeInterval = 10
    /// This is twice as long as those two calls can take.
    private static let leaseTime: TimeInterval = 32

    package init(store: any LeaseStore, events: any EventSink, clock: @escaping @Sendable () -> Date) {
        self.store = store
        self.events = events
        self.clock = clock
    }

    func withLock<Value>(waitingSince start: Date, _ write: () async throws -> Value) async throws -> Value {
        var busy = Problem(
            .unavailable, "Other writes of the bits are ahead of this one, and nothing was set. Try again shortly.")
        busy.retryAfter = 2
        guard await localWriters.enter() else { throw busy }
        defer { localWriters.leave() }
        let holder = UUID().uuidString
        // The tries are counted as well as timed, so the loop ends even if the clock is set back.
        for _ in 0..<400 where clock().timeIntervalSince(start) < Self.longestWait {
            guard try await store.take(.bits, as: holder, from: clock(), until: clock() + Self.leaseTime) else {
                try await Task.sleep(for: .milliseconds(.random(in: 10...40)))
                continue
            }
            do {
                let value = try await write()
                await releaseLease(of: holder)
                return value
            } catch let doubt as WriteInDoubt {
                throw doubt.cause
            } catch {
                await releaseLease(of: holder)
                throw error
            }
        }
        throw busy
    }

    /// A failure is only logged, because the lease expires by itself and the caller still needs its answer.
    private func releaseLease(of holder: String) async {
        do { try await store.release(.bits, as: holder) } catch {
            events.record(
                Event(.fault("Cannot release the lease on DeviceCheck's bits, so writes wait until it ends: \(error)")))
        }
    }
}

/// An update that Apple may still apply. Its lease is not released, so that it cannot overwrite a later update.
struct WriteInDoubt: Error {
    let cause: DeviceCheckError
}
