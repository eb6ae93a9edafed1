import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkStorage

struct StatusEntryTests {
    private let folder = try! TemporaryFolder()
    private let expiry = time + 86_400
    private let ids = (0..<4).map { InstanceID(keyID: "\($0)".bytes) }

    private func open(_ engine: Engine) async throws -> SQLStore {
        let store = try #require(await engine.open(in: folder) as? SQLStore)
        for number in ids.indices {
            _ = try await store.admit(admission(number, counter: 1, challenge: 1, enrolling: true))
        }
        return store
    }

    /// Lists of four entries fill up and close, which a list of a million would take too long to do.
    @Test(arguments: Engine.allCases, 1...3)
    func noIndexIsUsedTwiceAndOnlyRevokedEntriesAreSet(engine: Engine, seed: UInt64) async throws {
        let store = try await open(engine)
        let random = Locked(SeededRandom(seed: seed))
        func draw(_ count: Int) -> Int { random.withLock { .random(in: 0..<count, using: &$0) } }
        var owners: [StatusEntry: InstanceID] = [:]
        var set: Set<StatusEntry> = []
        var revoked: Set<InstanceID> = []
        for _ in 0..<60 {
            let id = ids[draw(ids.count)]
            switch draw(8) {
            case 0:
                try await store.apply(.revoke(id))
                revoked.insert(id)
                set.formUnion(owners.filter { $0.value == id }.keys)
            case 1, 2:
                try await store.apply(.unrevoke(id, onlyIfBanned: false))
                revoked.remove(id)
            default:
                let outcome = try await store.write { [expiry] connection in
                    try connection.addStatusEntry(for: id, expiringAt: expiry, generation: 0, limit: 99) {
                        random.withLock { .random(in: 0..<4, using: &$0) }
                    }
                }
                #expect((outcome == .inactive) == revoked.contains(id))
                if case .added(let entry) = outcome { #expect(owners.updateValue(id, forKey: entry) == nil) }
            }
        }
        let lists = Set(owners.keys.map(\.list))
        #expect(lists.count > 1)
        for list in lists {
            let expected = set.filter { $0.list == list }.map(\.index).sorted()
            #expect(try await store.setIndices(inList: list, at: time)?.sorted() == expected)
        }

        var deleted = 0
        while case let count = try await store.deleteExpired(.statusEntries, before: expiry + 1, limit: 3), count > 0 {
            #expect(count <= 3)
            deleted += count
        }
        #expect(deleted == owners.count)
        #expect(try await store.write { try $0.count("SELECT count(*) FROM token_status_lists") } == 0)
    }

    @Test(arguments: Engine.allCases)
    func concurrentReplicasShareOneListAndOneLimit(engine: Engine) async throws {
        let stores = try await [open(engine), engine.open(in: folder)]
        let entries = try await withThrowingTaskGroup(of: StatusEntry.Outcome.self) { group in
            for number in 0..<40 {
                group.addTask {
                    try await stores[number % 2].addStatusEntry(
                        for: ids[number / 10], expiringAt: expiry, generation: 0, limit: 5)
                }
            }
            return try await group.reduce(into: [StatusEntry]()) { if case .added(let entry) = $1 { $0.append(entry) } }
        }
        #expect(entries.count == 20)
        #expect(Set(entries.map(\.list)).count == 1)

        let page = try await stores[0].instancesWithStatusEntries(after: Data(), limit: 3)
        let rest = try await stores[0].instancesWithStatusEntries(after: #require(page.last).id.bytes, limit: 3)
        #expect((page + rest).map(\.id.hex) == ids.map(\.hex).sorted())
    }
}
