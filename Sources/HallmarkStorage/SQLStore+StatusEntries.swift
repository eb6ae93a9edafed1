package import Foundation
package import HallmarkCore
package import HallmarkCrypto

extension SQLStore {
    package func addStatusEntry(for id: InstanceID, expiringAt time: Date, generation: Int, limit: Int) async throws
        -> StatusEntry.Outcome
    {
        try await write { try $0.addStatusEntry(for: id, expiringAt: time, generation: generation, limit: limit) }
    }

    package func removeStatusEntry(_ entry: StatusEntry) async throws {
        try await write { try $0.removeStatusEntry(entry) }
    }

    package func setIndices(inList list: Int64, at now: Date) async throws -> [Int]? {
        try await database.read { try $0.setIndices(inList: list, at: now) }
    }

    package func instancesWithStatusEntries(after id: Data, limit: Int) async throws -> [Instance] {
        try await database.read { try $0.instancesWithStatusEntries(after: id, limit: limit) }
    }

    package func setStatusEntries(of ids: [InstanceID]) async throws {
        // A transaction holds its instances' locks, so it must be short.
        for start in stride(from: 0, to: ids.count, by: 100) {
            try await write { connection in
                let batch = ids[start...].prefix(100)
                try connection.lock(batch.map { Lock($0.bytes) })
                for id in batch { try connection.setStatusEntries(of: id) }
            }
        }
    }
}
