package import Foundation
import HallmarkCrypto
import HallmarkWire

/// What an instance has done, from where, and which other instances are near it.
package struct InstanceActivity: Sendable, Codable {
    package struct Total: Sendable, Codable {
        package let hour: Date
        /// Nil for requests that named no guard, such as renewals.
        package let guardName: String?
        package let outcome: String
        package let requests: Int

        private enum CodingKeys: String, CodingKey {
            case hour, outcome, requests
            case guardName = "guard"
        }
    }

    package struct NetworkTotal: Sendable, Codable {
        package let network: String
        package let requests: Int
        /// How many of those were refused. Anyone who has seen an old token or request can send such a one.
        package let refused: Int
        package let firstHour: Date
        package let lastHour: Date
        /// Counting stops at ``InstanceHistory/listLimit``.
        package let otherInstances: Int

        private enum CodingKeys: String, CodingKey {
            case network, requests, refused
            case firstHour = "first_hour"
            case lastHour = "last_hour"
            case otherInstances = "other_instances"
        }
    }

    /// 0 if the service stores no activity.
    package let days: Int
    package let hours: [Total]
    package let networks: [NetworkTotal]
    package let sameAccount: [InstanceSummary]
    /// Those on the least crowded networks come first, since a carrier's network says little.
    package let sameNetwork: [InstanceSummary]

    private enum CodingKeys: String, CodingKey {
        case days, hours, networks
        case sameAccount = "same_account"
        case sameNetwork = "same_network"
    }
}

package struct TimelinePage: Sendable, Codable {
    /// Newest first.
    package let entries: [TimelineEntry]
    /// What to pass as `before`, if there may be more.
    package let next: Date?

    private enum CodingKeys: String, CodingKey { case entries, next }
}

/// Reads one instance's past.
package struct InstanceHistory: Sendable {
    package static let listLimit = 50

    private let session: AdminSession
    private let store: any UsageStore
    private let instances: InstanceAdmin
    private let finder: InstanceFinder
    private let activityDays: Int

    package init(
        session: AdminSession, store: any UsageStore, instances: InstanceAdmin, finder: InstanceFinder,
        activityDays: Int
    ) {
        self.session = session
        self.store = store
        self.instances = instances
        self.finder = finder
        self.activityDays = activityDays
    }

    package func activity(ofInstanceNamed name: String, days asked: Int) async throws -> InstanceActivity {
        let instance = try await instances.instance(named: name)
        let id = try instance.instanceID()
        let days = min(asked, activityDays)
        let start = session.clock() - Double(days) * 86_400 - 3600
        var networks: [(use: NetworkUse, others: [InstanceID])] = []
        for use in try await store.networks(of: id, since: start, limit: Self.listLimit) {
            networks.append((use, try await others(than: id, in: InstanceSearch(network: use.network))))
        }
        var seen = Set<InstanceID>()
        let neighbours = networks.filter { $0.use.refused < $0.use.requests }.map(\.others).sorted {
            $0.count < $1.count
        }.joined().filter {
            seen.insert($0).inserted
        }
        let siblings =
            instance.account == nil ? [] : try await others(than: id, in: InstanceSearch(account: instance.account))
        return try await InstanceActivity(
            days: days,
            hours: store.activity(of: id, since: start).map {
                InstanceActivity.Total(
                    hour: Date(unixSeconds: $0.hour), guardName: $0.guardName.isEmpty ? nil : $0.guardName,
                    outcome: $0.outcome, requests: $0.requests)
            },
            networks: networks.map {
                InstanceActivity.NetworkTotal(
                    network: $0.use.network.description, requests: $0.use.requests, refused: $0.use.refused,
                    firstHour: $0.use.firstHour,
                    lastHour: $0.use.lastHour, otherInstances: $0.others.count)
            },
            sameAccount: finder.summaries(of: siblings),
            sameNetwork: finder.summaries(of: Array(neighbours.prefix(Self.listLimit))))
    }

    /// A page never ends within a second, so it may hold a few more than `limit`.
    package func timeline(ofInstanceNamed name: String, before end: Date, limit: Int) async throws -> TimelinePage {
        let instance = try await instances.instance(named: name)
        let room = limit + 4 * Usage.timelineLimit
        var filter = AuditFilter(subject: instance.keyHash)
        filter.until = end
        let changes = try await session.store.auditTrail(matching: filter, before: .max, limit: room).map {
            TimelineEntry(time: $0.time, event: $0.action, detail: $0.reason, actor: $0.actor)
        }
        let vouching = instance.vouchedAt.flatMap {
            $0 < end ? TimelineEntry(time: $0, event: "vouch for account") : nil
        }
        let stored = try await store.timeline(of: instance.instanceID(), before: end, limit: room)
        let all = (changes + [vouching].compactMap { $0 } + stored).sorted { $0.time > $1.time }
        guard all.count > limit else { return TimelinePage(entries: all, next: nil) }
        let last = all[limit - 1].time
        let page = all.filter { $0.time >= last }
        return TimelinePage(entries: page, next: page.count < all.count ? last : nil)
    }

    private func others(than id: InstanceID, in search: InstanceSearch) async throws -> [InstanceID] {
        let ids = try await store.candidates(
            for: search, after: Data(), before: InstanceFinder.pastEveryID, limit: Self.listLimit + 1)
        return Array(ids.filter { $0 != id }.prefix(Self.listLimit))
    }
}
