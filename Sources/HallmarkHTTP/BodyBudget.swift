import Foundation

/// Limits the memory that request bodies use. All of a server's threads share it.
final class BodyBudget: @unchecked Sendable {
    private let limit: Int
    private let allowance: Int

    private let lock = NSLock()
    private var usedBytes = 0

    init(_ limits: HTTPLimits) {
        limit = limits.bufferedBytes
        allowance = limits.bodyAllowance
    }

    /// Reserves room for a body to grow. Returns false, and reserves nothing, if there is too little.
    func reserve(growingFrom oldSize: Int, to newSize: Int) -> Bool {
        let growth = charge(for: newSize) - charge(for: oldSize)
        guard growth > 0 else { return true }
        return lock.withLock {
            guard usedBytes + growth <= limit else { return false }
            usedBytes += growth
            return true
        }
    }

    func release(bodyOfSize size: Int) {
        let bytes = charge(for: size)
        guard bytes > 0 else { return }
        lock.withLock { usedBytes -= bytes }
    }

    /// A body within its allowance is free, so an ordinary request never takes the lock.
    private func charge(for size: Int) -> Int { max(0, size - allowance) }
}
