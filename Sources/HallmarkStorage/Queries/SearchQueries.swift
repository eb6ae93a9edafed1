import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// Queries that find instances for operators.
extension SQLConnection {
    func instances(withIDs ids: [InstanceID]) throws -> [Instance] {
        try runEach(InstanceRow.selectByID, ids.map { [$0] }).compactMap {
            try $0.first.map { try InstanceRow($0).instance() }
        }
    }

    /// Uses the best index that the search allows. The caller applies the other filters.
    ///
    /// Only a request that passed puts an instance on a network, because anyone can send a victim's expired token.
    func candidates(for search: InstanceSearch, after start: Data, before end: Data, limit: Int) throws -> [InstanceID]
    {
        if let account = search.account {
            return try ids(
                ActivitySQL.instancesOfAccount,
                [account, start, end, search.network ?? .unknown, search.network ?? .unknown, limit])
        }
        if let network = search.network {
            return try ids(ActivitySQL.instancesOnNetwork, [network, start, end, limit])
        }
        if search.needsFindings {
            return try ids(
                """
                SELECT instance_id FROM instance_states
                WHERE severity > 0 AND instance_id > ? AND instance_id < ? AND findings LIKE ? ORDER BY instance_id LIMIT ?
                """, [start, end, "%\(search.finding?.filter { $0 != "\\" } ?? "")%", limit])
        }
        return try scan(for: search, after: start, before: end, limit: limit)
    }

    func flagged(below severity: Int, and id: Data, limit: Int) throws -> [(id: InstanceID, severity: Int)] {
        try all(
            """
            SELECT instance_id, severity FROM instance_states WHERE severity > 0 AND (severity, instance_id) < (?, ?)
            ORDER BY severity DESC, instance_id DESC LIMIT ?
            """, [severity, id, limit]
        ) { try ($0.next(), $0.next()) }
    }

    /// These columns have no index, because each one would slow every renewal.
    private func scan(for search: InstanceSearch, after start: Data, before end: Data, limit: Int) throws
        -> [InstanceID]
    {
        let (model, os, app) = (search.model ?? "", search.osVersion ?? "", search.appVersion ?? "")
        return try ids(
            """
            SELECT id FROM instances WHERE id > ? AND id < ?
                AND enrolled_at >= ? AND enrolled_at < ? AND last_seen_at >= ? AND last_seen_at < ?
                AND (? = 0 OR revoked_at IS NOT NULL) AND (? = 0 OR (app_id LIKE 'android:%') = (? = 1))
                AND (? = '' OR lower(model) = lower(?) OR app_id LIKE 'android:%'
                    AND lower((SELECT attributes FROM instance_platforms WHERE instance_id = id)) LIKE lower(?))
                AND (? = '' OR substr(os_version, 1, ?) = ? OR app_id LIKE 'android:%'
                    AND (SELECT attributes FROM instance_platforms WHERE instance_id = id) LIKE ?)
                AND (? = '' OR substr(app_version, 1, ?) = ?)
            ORDER BY id LIMIT ?
            """,
            [
                start, end, search.enrolledAfter, search.enrolledBefore, search.seenAfter, search.seenBefore,
                search.findsOnlyRevoked, search.platform != nil, search.platform == .android, model, model,
                certified("model", model), os, os.unicodeScalars.count, os, certified("os_version", os), app,
                app.unicodeScalars.count, app, limit,
            ])
    }

    /// A pattern for Android's facts, which are JSON.
    private func certified(_ field: String, _ start: String) -> String {
        "%\"\(field)\":\"\(start.prefix { !"\\\"/".contains($0) })%"
    }

    private func ids(_ sql: SQL, _ values: [any SQLConvertible]) throws -> [InstanceID] {
        try all(sql, values) { try $0.next() }
    }
}
