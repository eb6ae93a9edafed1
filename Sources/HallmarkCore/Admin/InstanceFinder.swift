package import Foundation
import HallmarkCrypto
import HallmarkWire

package struct InstancePage: Sendable, Codable {
    package let instances: [InstanceSummary]
    /// What to pass as `after`, if there may be more. A page may be short or empty, and still have this.
    package let next: String?

    private enum CodingKeys: String, CodingKey { case instances, next }

    package init(instances: [InstanceSummary], next: String?) {
        self.instances = instances
        self.next = next
    }
}

/// Searches the instances. A page ends early when its time is up, so that no search holds a connection for long.
package struct InstanceFinder: Sendable {
    private let session: AdminSession
    private let store: any UsageStore
    private let apps: AppRegistry
    private let uptime: @Sendable () -> TimeInterval

    private static let timeLimit: TimeInterval = 0.6
    static let pastEveryID = Data(repeating: 0xFF, count: 17)

    package init(
        session: AdminSession, store: any UsageStore, apps: AppRegistry, uptime: @escaping @Sendable () -> TimeInterval
    ) {
        self.session = session
        self.store = store
        self.apps = apps
        self.uptime = uptime
    }

    /// In the order of their IDs.
    package func search(_ search: InstanceSearch, after: String = "", limit: Int) async throws -> InstancePage {
        guard var position = Data(hex: after), position.count <= 16 else {
            throw Problem(.malformed, "after must be an instance ID.")
        }
        try search.validate()
        let deadline = uptime() + Self.timeLimit
        var found: [InstanceSummary] = []
        repeat {
            let end = search.account == nil && search.network == nil ? Self.endOfSlice(at: position) : Self.pastEveryID
            let ids = try await store.candidates(for: search, after: position, before: end, limit: limit + 1)
            found += try await summaries(of: ids).filter(search.matches)
            if found.count > limit {
                return InstancePage(instances: Array(found.prefix(limit)), next: found[limit - 1].id)
            }
            position = ids.count > limit ? ids[limit].bytes : end
            if position == Self.pastEveryID { return InstancePage(instances: found, next: nil) }
        } while uptime() < deadline
        return InstancePage(instances: found, next: position.hex)
    }

    /// The instances that are flagged or denied now, worst first.
    package func flagged(after: String = "", limit: Int) async throws -> InstancePage {
        let parts = after.split(separator: ".")
        guard let severity = after.isEmpty ? Int32.max : parts.first.flatMap({ Int32($0) }),
            let id = after.isEmpty ? Data() : parts.dropFirst().first.flatMap({ Data(hex: String($0)) })
        else { throw Problem(.malformed, "after must be the next of an earlier page.") }
        let rows = try await store.flagged(below: Int(severity), and: id, limit: limit + 1)
        let page = rows.prefix(limit)
        // A finding may have ended since it was stored.
        let instances = try await summaries(of: page.map(\.id)).filter { !$0.searchableFindings.isEmpty }
        let next = rows.count > limit ? page.last.map { "\($0.severity).\($0.id.hex)" } : nil
        return InstancePage(instances: instances, next: next)
    }

    func summaries(of ids: [InstanceID]) async throws -> [InstanceSummary] {
        guard !ids.isEmpty else { return [] }
        let now = session.clock()
        let config = try await session.config.current(at: now)
        return try await store.instances(withIDs: ids).map { InstanceSummary($0, under: config, apps: apps, at: now) }
    }

    /// IDs are hashes, so those that share a first byte are about one 256th of all.
    private static func endOfSlice(at position: Data) -> Data {
        let first = position.first ?? 0
        return first == 0xFF ? pastEveryID : Data([first + 1])
    }
}
