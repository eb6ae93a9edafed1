import Foundation
import HallmarkWire

/// Runs async work from a thread that may block.
package func waitFor<Value: Sendable>(_ work: @escaping @Sendable () async throws -> Value) throws -> Value {
    let result = Locked<Result<Value, any Error>>(.failure(CancellationError()))
    let finished = DispatchSemaphore(value: 0)
    Task {
        defer { finished.signal() }
        do {
            let value = try await work()
            result.withLock { $0 = .success(value) }
        } catch {
            result.withLock { $0 = .failure(error) }
        }
    }
    finished.wait()
    return try result.withLock { try $0.get() }
}
