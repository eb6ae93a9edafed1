import Foundation
import HallmarkCore
import HallmarkCrypto

/// Queries for counts, activity and timelines. Those that write must run inside a transaction.
extension SQLConnection {
    func review(_ uses: [(id: InstanceID, use: RecentUse?)], by review: InstanceReview) throws -> [InstanceID] {
        try lock(uses.map { Lock($0.id.bytes) })
        var reviewed: [(id: InstanceID, before: InstanceState, changes: InstanceReview.Changes)] = []
        for ((id, use), rows) in zip(uses, try runEach(StateRow.select, uses.map { [$0.id] })) {
            // The instance may have been deleted, and nothing of it may then be stored.
            guard let state = try rows.first.map({ try StateRow.state(in: $0) }) else { continue }
            reviewed.append(
                (id, state, use.map { review.adding($0, to: state) } ?? InstanceReview.Changes(state: state)))
        }
        let records = try records(of: reviewed.filter(\.changes.needsFindings).map(\.id))
        for var item in reviewed {
            if let instance = records[item.id]?.instance { review.updateFindings(of: instance, in: &item.changes) }
            if item.changes.state != item.before { try store(item.changes.state, of: item.id) }
            for count in item.changes.activity { try add(count, of: item.id) }
            for entry in item.changes.timeline { try add(entry, of: item.id) }
            for message in item.changes.webhooks { try enqueue(message) }
        }
        let pastLimit = reviewed.filter(\.changes.mustLog).map(\.id)
        try logChanges(to: pastLimit, at: review.now)
        return pastLimit
    }

    func store(_ state: InstanceState, of id: InstanceID) throws {
        try send(StateRow.upsert, StateRow.values(of: state, for: id))
    }

    func add(_ entry: TimelineEntry, of id: InstanceID) throws {
        try send(
            """
            INSERT INTO timeline (made_at, instance_id, event, detail, address) VALUES (?, ?, ?, ?, ?)
            ON CONFLICT DO NOTHING
            """, [entry.time, id, entry.event, entry.detail ?? "", entry.address])
    }

    private func add(_ count: ActivityCount, of id: InstanceID) throws {
        try send(
            """
            INSERT INTO activity (hour, instance_id, guard, outcome, network, requests) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (hour, instance_id, guard, outcome, network)
            DO UPDATE SET requests = activity.requests + excluded.requests
            """, [count.hour, id, count.guardName, count.outcome, count.network, count.requests])
    }

    func deleteUsage(of id: InstanceID) throws {
        try send("DELETE FROM instance_states WHERE instance_id = ?", [id])
        try send("DELETE FROM activity WHERE instance_id = ?", [id])
        try send("DELETE FROM timeline WHERE instance_id = ?", [id])
    }

    /// A row comparison lets both engines delete one range of the key.
    func deleteActivity(before time: Date, limit: Int) throws -> Int {
        let rows = try run(
            "SELECT hour, instance_id FROM activity WHERE hour < ? ORDER BY hour, instance_id LIMIT ?", [time, limit])
        guard var last = rows.last else { return 0 }
        try run(
            "DELETE FROM activity WHERE (hour, instance_id) <= (?, ?)", [last.next(Int64.self), last.next(Data.self)])
        return rows.count
    }

    func deleteTimeline(before time: Date, limit: Int) throws -> Int {
        let rows = try run(
            "SELECT made_at, instance_id FROM timeline WHERE made_at < ? ORDER BY made_at, instance_id LIMIT ?",
            [time, limit])
        guard var last = rows.last else { return 0 }
        try run(
            "DELETE FROM timeline WHERE (made_at, instance_id) <= (?, ?)",
            [last.next(Int64.self), last.next(Data.self)])
        return rows.count
    }

    func activity(of id: InstanceID, since time: Date) throws -> [ActivityCount] {
        try all(
            """
            SELECT hour, guard, outcome, CAST(sum(requests) AS bigint) FROM activity WHERE instance_id = ? AND hour >= ?
            GROUP BY hour, guard, outcome ORDER BY hour, guard, outcome
            """, [id, time]
        ) {
            try ActivityCount(
                hour: $0.next(), guardName: $0.next(), outcome: $0.next(), network: .unknown, requests: $0.next())
        }
    }

    func activity(after id: Data, limit: Int) throws -> [(id: InstanceID, count: ActivityCount)] {
        try all(
            """
            SELECT instance_id, hour, guard, outcome, network, requests FROM activity WHERE instance_id > ?
            ORDER BY instance_id, hour LIMIT ?
            """, [id, limit]
        ) {
            try (
                $0.next(),
                ActivityCount(
                    hour: $0.next(), guardName: $0.next(), outcome: $0.next(), network: $0.next(), requests: $0.next())
            )
        }
    }

    func networks(of id: InstanceID, since time: Date, limit: Int) throws -> [NetworkUse] {
        try all(ActivitySQL.networksOfInstance, [id, time, limit]) {
            try NetworkUse(
                network: $0.next(), requests: $0.next(), refused: $0.next(), firstHour: $0.next(), lastHour: $0.next())
        }
    }

    func timeline(of id: InstanceID, before time: Date, limit: Int) throws -> [TimelineEntry] {
        try all(
            """
            SELECT made_at, event, nullif(detail, ''), address FROM timeline WHERE instance_id = ? AND made_at < ?
            ORDER BY made_at DESC, event, detail LIMIT ?
            """, [id, time, limit]
        ) { try TimelineEntry(time: $0.next(), event: $0.next(), detail: $0.next(), address: $0.next()) }
    }
}
