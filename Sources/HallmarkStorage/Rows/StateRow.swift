import Foundation
import HallmarkCore
import HallmarkCrypto

/// A row of `instance_states`. An instance with no row there has the default state.
enum StateRow {
    static let columns = [
        "vouched_at", "valid_from", "revoked_by_ban", "certified_system", "enrolled_os_version", "usage_started_at",
        "requests", "networks", "refused_networks", "stored_grants", "stored_findings", "quotas", "findings",
        "severity",
    ]

    /// It finds no row if there is no such instance.
    static let select = SQL(
        builtOnce: "SELECT \(columns.joined(separator: ", ")) FROM instances "
            + "LEFT JOIN instance_states ON instance_id = id WHERE id = ?")
    static let upsert = SQL(
        builtOnce: "INSERT INTO instance_states (instance_id, \(columns.joined(separator: ", "))) "
            + "VALUES \(SQL.placeholders(count: columns.count + 1)) ON CONFLICT (instance_id) DO UPDATE SET "
            + columns.map { "\($0) = excluded.\($0)" }.joined(separator: ", "))

    /// Neither a guard's name nor a finding's can hold a space or a comma.
    static func values(of state: InstanceState, for id: InstanceID) -> [any SQLConvertible] {
        let usage = state.usage
        let quotas = usage.quotas.map { "\($0) \($1.startedAt) \($1.used)" }.sorted().joined(separator: ",")
        return [
            id, state.vouchedAt, state.validFrom, state.isRevokedByBan, state.certifiedSystem, state.enrolledOSVersion,
            usage.hourStartedAt, usage.requests, text(of: usage.networks), text(of: usage.refusedNetworks),
            usage.storedGrants, usage.storedFindings, quotas, state.findings.joined(separator: ","), state.severity,
        ]
    }

    /// Reads ``columns``, which start at `offset`.
    static func state(in source: Row, at offset: Int = 0) throws -> InstanceState {
        var state = InstanceState()
        if source.isNull(at: offset + 1) { return state }
        var row = source.starting(at: offset)
        state.vouchedAt = try row.next()
        state.validFrom = try row.next()
        state.isRevokedByBan = try row.next()
        state.certifiedSystem = try row.next()
        state.enrolledOSVersion = try row.next()
        state.usage.hourStartedAt = try row.next()
        state.usage.requests = try row.next()
        state.usage.networks = try items(in: row.next(), network)
        state.usage.refusedNetworks = try items(in: row.next(), network)
        state.usage.storedGrants = try row.next()
        state.usage.storedFindings = try row.next()
        state.usage.quotas = Dictionary(try items(in: row.next(), quota)) { $1 }
        state.findings = try items(in: row.next()) { $0 }
        state.severity = try row.next()
        return state
    }

    private static func text(of networks: [Network]) -> String {
        networks.map { String($0.rawValue, radix: 16) }.joined(separator: ",")
    }

    private static func items<Item>(in text: String, _ read: (String) -> Item?) throws -> [Item] {
        try text.utf8.split(separator: UInt8(ascii: ",")).map { bytes in
            guard let item = read(String(decoding: bytes, as: UTF8.self)) else {
                throw StoreError("a row of instance_states is damaged")
            }
            return item
        }
    }

    private static func network(in text: String) -> Network? { Int64(text, radix: 16).map(Network.init(rawValue:)) }

    private static func quota(in text: String) -> (String, QuotaWindow)? {
        let fields = text.split(separator: " ")
        guard fields.count == 3, let start = Int64(fields[1]), let used = Int(fields[2]) else { return nil }
        return (String(fields[0]), QuotaWindow(startedAt: start, used: used))
    }
}
