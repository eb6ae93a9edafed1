import Foundation
import HallmarkCrypto
import HallmarkWire

/// Whom a policy's thresholds and guard limits would have hit, going by the stored activity.
///
/// Activity is stored by the hour of the clock, and an instance's own periods start at any time. So these are estimates.
package struct LimitPreview: Sendable, Codable {
    package struct Hit: Sendable, Codable, Equatable {
        /// Such as `thresholds.requests_per_hour` or `guards.pay.quota`.
        package let rule: String
        package var instances = 0
        /// With those that it may have hit, depending on when in the hour their requests came.
        package var atMost = 0
        /// The key hashes of a few of them.
        package var examples: [String] = []

        private enum CodingKeys: String, CodingKey {
            case rule, instances, examples
            case atMost = "at_most"
        }
    }

    /// The instances whose activity was read.
    package var instances = 0
    /// The share of all instances that this is. Under 1, every count is of a random sample.
    package var sampled = 1.0
    package var hits: [Hit] = []

    private enum CodingKeys: String, CodingKey { case instances, sampled, hits }

    /// A request that a limit refused would have counted under a milder one.
    private static let countedOutcomes =
        [ActivityCount.admitted] + [ErrorCode.rateLimited, .riskDenied, .tooNew].map(\.rawValue)

    static func of(_ policy: Policy, in store: any UsageStore, since start: Date, at now: Date, rowLimit: Int)
        async throws -> Self
    {
        var preview = Self()
        var position = Data()
        var rowsRead = 0
        let pageSize = 10_000
        while rowsRead < rowLimit {
            var rows = try await store.activity(after: position, limit: pageSize)
            let isLastPage = rows.count < pageSize
            // The next page reads the last instance whole, unless that alone fills a page.
            if !isLastPage, let last = rows.last?.id, rows[0].id != last { rows.removeAll { $0.id == last } }
            let byInstance = Dictionary(grouping: rows, by: \.id)
            for instance in try await store.instances(withIDs: byInstance.keys.sorted { $0.hex < $1.hex }) {
                let counts = (byInstance[instance.id] ?? []).map(\.count).filter { $0.hour + 3600 > start.unixSeconds }
                preview.count(instance, with: counts, under: policy, at: now)
            }
            if isLastPage { return preview }
            position = rows.last?.id.bytes ?? position
            rowsRead += rows.count
            await Task.yield()
        }
        preview.sampled = shareOfInstances(upTo: position)
        return preview
    }

    private mutating func count(_ instance: Instance, with all: [ActivityCount], under policy: Policy, at now: Date) {
        let counts = all.filter { !$0.guardName.isEmpty && Self.countedOutcomes.contains($0.outcome) }
        guard !counts.isEmpty else { return }
        instances += 1
        let limits = policy.section(for: instance.enrolment.appID).thresholds
        let hours = Dictionary(grouping: counts, by: \.hour).values
        if hours.contains(where: { $0.reduce(0) { $0 + $1.requests } > limits.requestsPerHour }) {
            note("thresholds.requests_per_hour", hitting: instance)
        }
        if hours.contains(where: { Set($0.map(\.network)).subtracting([.unknown]).count > limits.networksPerHour }) {
            note("thresholds.networks_per_hour", hitting: instance)
        }
        for (name, atGuard) in Dictionary(grouping: counts, by: \.guardName) {
            if let quota = policy.guards[name]?.quota, Self.exceeds(quota, atGuard, allowing: quota.requests) {
                let evenlySpread = quota.requests * Int((3600 + quota.seconds - 1) / quota.seconds)
                let isSure = Self.exceeds(quota, atGuard, allowing: evenlySpread)
                note("guards.\(name).quota", hitting: instance, isSure: isSure)
            }
            let firstHour = Date(unixSeconds: atGuard[0].hour)
            if let age = policy.guards[name]?.minimumAge, instance.age(at: firstHour) < age {
                let isSure = instance.age(at: min(firstHour + 3600, now)) < age
                note("guards.\(name).minimum_install_age", hitting: instance, isSure: isSure)
            }
        }
    }

    private static func exceeds(_ quota: Quota, _ counts: [ActivityCount], allowing allowed: Int) -> Bool {
        var window: QuotaWindow?
        for count in counts {
            window = quota.current(window, at: count.hour) ?? QuotaWindow(startedAt: count.hour, used: 0)
            window?.used += count.requests
            if window?.used ?? 0 > allowed { return true }
        }
        return false
    }

    private mutating func note(_ rule: String, hitting instance: Instance, isSure: Bool = true) {
        if !hits.contains(where: { $0.rule == rule }) { hits = (hits + [Hit(rule: rule)]).sorted { $0.rule < $1.rule } }
        guard let index = hits.firstIndex(where: { $0.rule == rule }) else { return }
        hits[index].atMost += 1
        if isSure { hits[index].instances += 1 }
        if hits[index].examples.count < 5 { hits[index].examples.append(instance.id.keyHash) }
    }
}
