import Foundation
import HallmarkWire

/// Locks that are shared by the processes of an app group. A killed process releases its locks.
package protocol ProcessLocks: Sendable {
    /// Returns a function that releases the lock, or nil if the lock is already held. ``AppGroupLocks`` may call that
    /// function twice.
    func tryLock(_ name: String) throws -> (@Sendable () -> Void)?
}

/// One value in storage. Nothing is cached, since another process may have changed it.
struct Saved<Value: Codable & Equatable & Sendable>: Sendable {
    private struct Envelope: Codable {
        let format: Int
        let value: Value

        private enum CodingKeys: String, CodingKey {
            case format, value
        }
    }

    let name: String
    let storage: any ClientStorage
    let locks: any ProcessLocks
    let events: EventLog
    let initial: Value

    private static var format: Int { 1 }

    /// Throws if storage is unreadable. A value that does not decode is reported and then treated as missing,
    /// because throwing would lock the app out permanently.
    func load() throws -> Value { try read() ?? initial }

    /// Reads, changes and writes under one lock.
    @discardableResult
    func update<Result>(_ change: (inout Value) throws -> Result) throws -> Result {
        let unlock = try lock()
        defer { unlock() }
        let old = try read()
        var new = old ?? initial
        let result = try change(&new)
        if new != old { try write(new) }
        return result
    }

    /// Updates the value for a caller that can continue without the write. A failure becomes an event.
    /// - Returns: Whether the update succeeded.
    @discardableResult
    func updateOrReport(_ change: (inout Value) -> Void) -> Bool {
        do {
            try update(change)
            return true
        } catch {
            events.record(HallmarkError(error, at: .storage))
            return false
        }
    }

    /// Returns `initial` if nothing is stored, and nil if the stored bytes do not decode.
    private func read() throws -> Value? {
        guard let bytes = try accessing({ try storage.read(name) }) else { return initial }
        if let envelope = try? JSON.decode(Envelope.self, from: bytes, name: name), envelope.format == Self.format {
            return envelope.value
        }
        // The rest of the name is a hash of the account, which events must not contain.
        let kind = name.prefix { $0 != "-" }
        let detail =
            "The saved \(kind) state is damaged or is not in format \(Self.format), so the SDK starts it again."
        events.recordOnce(HallmarkError(.storage, at: .storage, detail))
        return nil
    }

    private func write(_ value: Value) throws {
        try accessing {
            let bytes = value == initial ? nil : try JSON.encode(Envelope(format: Self.format, value: value))
            try storage.write(bytes, to: name)
        }
    }

    /// Blocks for up to two seconds. A holder keeps the lock only for one read and one write.
    private func lock() throws -> @Sendable () -> Void {
        for _ in 0..<1000 {
            if let unlock = try locks.tryLock(name) { return unlock }
            Thread.sleep(forTimeInterval: 0.002)
        }
        throw HallmarkError(.storage, at: .storage, "Another process is holding the saved state.")
    }

    private func accessing<Result>(_ access: () throws -> Result) throws -> Result {
        do { return try access() } catch { throw HallmarkError(error, at: .storage) }
    }
}
