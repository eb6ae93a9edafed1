import Foundation
import HallmarkWire

/// Remembers which accounts are banned, so that a token check which names one need not read the store.
///
/// A ban changes the revision, and its reply waits until every replica has read that.
final class BanCache: Sendable {
    private let store: any AdminStore
    private let known = Locked(RandomEvictionCache<Data, (revision: Int, isBanned: Bool)>(capacity: 32_768))

    init(store: any AdminStore) { self.store = store }

    func isBanned(_ name: String, under config: ConfigSnapshot) async throws -> Bool {
        guard let hash = try config.keyring.account(named: name)?.hash else { return false }
        if let entry = known.withLock({ $0[hash] }), entry.revision == config.revision { return entry.isBanned }
        let isBanned = try await store.banTime(ofAccount: hash) != nil
        known.withLock { $0.insert((config.revision, isBanned), for: hash) }
        return isBanned
    }
}
