import HallmarkCore
import HallmarkWire

@testable import HallmarkStorage

/// A real database whose calls are counted, and can be made to fail.
struct WatchedDatabase: Database {
    private let base: any Database
    private let count = Locked(0)
    let isDown = Locked(false)

    init(_ base: any Database) { self.base = base }

    /// How many calls `work` makes.
    func calls(during work: () async throws -> Void) async rethrows -> Int {
        let before = count.withLock { $0 }
        try await work()
        return count.withLock { $0 } - before
    }

    func read<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value {
        try await counted().read(body)
    }

    func lookUp<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value
    {
        try await counted().lookUp(body)
    }

    func write<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value {
        try await counted().write(body)
    }

    func submit(_ write: SharedWrite) async throws -> SharedWrite.Outcome { try await counted().submit(write) }

    func purgeDeleted() async throws { try await counted().purgeDeleted() }

    func close() async { await base.close() }

    private func counted() throws -> any Database {
        count.withLock { $0 += 1 }
        if isDown.withLock({ $0 }) { throw StoreError("the test has stopped the database") }
        return base
    }
}
