package import Foundation
package import HallmarkCrypto

/// What instances have done: their counts, their hourly activity, their timelines and their stored findings.
package protocol UsageStore: Sendable {
    /// Applies the review to each instance that exists, in one transaction. Returns those that passed a limit.
    func review(_ uses: [(id: InstanceID, use: RecentUse?)], by review: InstanceReview) async throws -> [InstanceID]

    /// Leaves out the IDs that name no instance, and keeps the order.
    func instances(withIDs ids: [InstanceID]) async throws -> [Instance]

    /// The IDs in the range that may match the search, in order. No instance that matches is left out.
    func candidates(for search: InstanceSearch, after start: Data, before end: Data, limit: Int) async throws
        -> [InstanceID]

    /// The instances with stored findings, by falling severity and then by falling ID.
    func flagged(below severity: Int, and id: Data, limit: Int) async throws -> [(id: InstanceID, severity: Int)]

    /// Its totals by hour, guard and outcome, oldest first.
    func activity(of id: InstanceID, since time: Date) async throws -> [ActivityCount]

    /// The networks with the most requests first.
    func networks(of id: InstanceID, since time: Date, limit: Int) async throws -> [NetworkUse]

    /// Newest first.
    func timeline(of id: InstanceID, before time: Date, limit: Int) async throws -> [TimelineEntry]

    /// The first `limit` rows of activity after an ID, by instance and then by hour.
    func activity(after id: Data, limit: Int) async throws -> [(id: InstanceID, count: ActivityCount)]
}

package struct NetworkUse: Sendable, Equatable {
    package let network: Network
    package let requests: Int
    /// How many of those were refused.
    package let refused: Int
    package let firstHour: Date
    package let lastHour: Date

    package init(network: Network, requests: Int, refused: Int, firstHour: Date, lastHour: Date) {
        self.network = network
        self.requests = requests
        self.refused = refused
        self.firstHour = firstHour
        self.lastHour = lastHour
    }
}
