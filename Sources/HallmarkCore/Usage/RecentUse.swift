package import Foundation
import HallmarkWire

/// What one replica has seen of an instance since it last wrote to the store.
package struct RecentUse: Sendable {
    let appID: String
    /// In Unix seconds.
    let startedAt: Int64
    private(set) var counts: [ActivityCount] = []
    private(set) var grants: [TimelineEntry] = []
    /// The token-level requests that count toward each guard's quota, in its latest period. Signed requests count as they
    /// commit.
    private(set) var quotaUses: [(guardName: String, window: QuotaWindow)] = []
    var isNewKey = false
    /// Whether these counts could bring the instance noticeably closer to a limit.
    private(set) var isBusy = false
    private(set) var requests = 0

    private static let busyRequests = 20
    /// Past this many rows, further networks are counted as unknown.
    private static let countLimit = 2 * Usage.networkLimit

    init(appID: String, at now: Date) {
        self.appID = appID
        startedAt = now.unixSeconds
    }

    /// How many rows of activity and of the timeline this will write.
    var rows: Int { counts.count + grants.count }

    mutating func add(_ count: ActivityCount) {
        requests += count.requests
        if requests >= Self.busyRequests { isBusy = true }
        var count = count
        if counts.count >= Self.countLimit, !counts.contains(where: count.isSameRow) { count.network = .unknown }
        guard let index = counts.firstIndex(where: count.isSameRow) else { return counts.append(count) }
        counts[index].requests += count.requests
    }

    mutating func addUse(of quota: Quota, atGuard name: String, inPeriodFrom start: Int64, at time: Int64) {
        let index = quotaUses.firstIndex { $0.guardName == name }
        let earlier = index.flatMap { quota.current(quotaUses[$0].window, at: time) }
        let window = QuotaWindow(startedAt: start, used: (earlier?.used ?? 0) + 1)
        if let index { quotaUses[index].window = window } else { quotaUses.append((name, window)) }
        if 100 * window.used >= quota.requests { isBusy = true }
    }

    mutating func add(grant: TimelineEntry) {
        if grants.count < Usage.timelineLimit { grants.append(grant) }
    }
}

/// An instance's requests in one hour of the clock that share a guard, an outcome and a network.
package struct ActivityCount: Sendable, Equatable {
    /// The hour's start, in Unix seconds.
    package let hour: Int64
    /// Empty for a request that named no guard, such as a renewal.
    package let guardName: String
    /// `valid`, `granted` or an error code.
    package let outcome: String
    package var network: Network
    package var requests: Int

    package static let admitted = "valid"

    package init(hour: Int64, guardName: String, outcome: String, network: Network, requests: Int) {
        self.hour = hour
        self.guardName = guardName
        self.outcome = outcome
        self.network = network
        self.requests = requests
    }

    var isAdmittedByGuard: Bool { outcome == Self.admitted && !guardName.isEmpty }

    fileprivate func isSameRow(as other: ActivityCount) -> Bool {
        network == other.network && hour == other.hour && guardName == other.guardName && outcome == other.outcome
    }
}

/// One thing that happened to an instance.
package struct TimelineEntry: Sendable, Equatable, Codable {
    package let time: Date
    /// A grant's route, `finding`, or an action of the audit trail.
    package let event: String
    /// A finding's name, or an operator's reason.
    package var detail: String?
    package var address: String?
    package var actor: String?

    private enum CodingKeys: String, CodingKey { case time, event, detail, address, actor }

    package init(time: Date, event: String, detail: String? = nil, address: String? = nil, actor: String? = nil) {
        self.time = time
        self.event = event
        self.detail = detail
        self.address = address
        self.actor = actor
    }
}
