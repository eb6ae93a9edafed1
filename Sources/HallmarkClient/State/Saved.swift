import Foundation
import HallmarkWire

/// Locks that every process of an app group sees, and that a killed process gives up.
package protocol ProcessLocks: Sendable {
    /// Returns nil if the lock is held, and otherwise a function that releases it, which may be called twice.
    func tryLock(_ name: String) -> (@Sendable () -> Void)?
}

/// One value in storage. Nothing is cached, since another process may have changed it.
struct Saved<Value: Codable & Equatable & Sendable>: Sendable {
    private struct Envelope: Codable {
        var format = 1
        let value: Value
    }

    let name: String
    let storage: any ClientStorage
    let locks: any ProcessLocks
    let initial: Value

    /// Unreadable storage throws. A damaged value counts as none, or it would lock the install out for good.
    func load() throws -> Value {
        let bytes = try accessing { try storage.read(name) }
        return bytes.flatMap { try? JSON.decode(Envelope.self, from: $0, name: name).value } ?? initial
    }

    /// Reads, changes and writes as one step.
    @discardableResult
    func update<Result>(_ change: (inout Value) throws -> Result) throws -> Result {
        let unlock = try lock()
        defer { unlock() }
        let old = try load()
        var new = old
        let result = try change(&new)
        if new != old {
            try accessing { try storage.write(new == initial ? nil : JSON.encode(Envelope(value: new)), to: name) }
        }
        return result
    }

    /// The holder keeps it only for one read and one write.
    private func lock() throws -> @Sendable () -> Void {
        for _ in 0..<1000 {
            if let unlock = locks.tryLock(name) { return unlock }
            Thread.sleep(forTimeInterval: 0.002)
        }
        throw HallmarkError(.storage, at: .storage, "Another process is holding the saved state.")
    }

    private func accessing<Result>(_ access: () throws -> Result) throws -> Result {
        do { return try access() } catch { throw HallmarkError(error, at: .storage) }
    }
}
