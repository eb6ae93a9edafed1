import Foundation
import HallmarkCrypto
import HallmarkVerifier

/// Sets the status entries of the instances that are under a leaked key.
///
/// Each replica searches when it starts, and whenever a leak is newly listed. So a replica that stops in the middle of
/// a search leaves nothing undone.
package struct LeakSearch: Sendable {
    private let store: any StatusEntryStore
    private let config: ConfigCache
    private var searched: ConfigSnapshot?

    private static let pageSize = 1000

    package init(store: any StatusEntryStore, config: ConfigCache) {
        self.store = store
        self.config = config
    }

    package mutating func runIfNeeded() async throws {
        let snapshot = config.lastKnown
        guard snapshot !== searched else { return }
        if snapshot.listsLeaks(beyond: searched) { try await search(under: snapshot) }
        searched = snapshot
    }

    private func search(under snapshot: ConfigSnapshot) async throws {
        var position = Data()
        while true {
            try Task.checkCancellation()
            let page = try await store.instancesWithStatusEntries(after: position, limit: Self.pageSize)
            guard let last = page.last else { return }
            let leaked = page.filter { (try? snapshot.requireNotLeaked($0.enrolment)) == nil }
            if !leaked.isEmpty { try await store.setStatusEntries(of: leaked.map(\.id)) }
            position = last.id.bytes
        }
    }
}

extension ConfigSnapshot {
    fileprivate func listsLeaks(beyond earlier: ConfigSnapshot?) -> Bool {
        if policy.leakedKeys.keys.contains(where: { earlier?.policy.leakedKeys[$0] == nil }) { return true }
        return !statusList.serials.isSubset(of: earlier?.statusList.serials ?? [])
    }
}
