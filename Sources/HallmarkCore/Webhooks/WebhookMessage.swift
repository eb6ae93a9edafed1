package import Foundation
package import HallmarkCrypto
import HallmarkWire

/// The body of a webhook. It holds no account, address or reason, so erasing an account need not search the queue.
package struct WebhookMessage: Sendable, Encodable {
    private let type: String
    package let timestamp: Date
    private let data: [String: JSONValue]

    private enum CodingKeys: String, CodingKey { case type, timestamp, data }

    static func finding(_ name: String, of instance: InstanceSummary, at time: Date) -> Self {
        let fields = [
            "instance_id": instance.id, "key_hash": instance.keyHash, "app_id": instance.appID ?? "", "finding": name,
            "status": instance.status.rawValue,
        ]
        return Self(type: "instance.flagged", timestamp: time, data: fields.mapValues(JSONValue.string))
    }

    /// `actor` is nil if the service revoked it, because it named a banned account.
    package static func revocation(of id: InstanceID, isUndone: Bool = false, by actor: String?, at time: Date) -> Self
    {
        let fields = ["instance_id": id.hex, "key_hash": id.keyHash, "actor": actor ?? "the service"]
        let type = isUndone ? "instance.unrevoked" : "instance.revoked"
        return Self(type: type, timestamp: time, data: fields.mapValues(JSONValue.string))
    }

    package static func policyChange(_ record: PolicyRecord) -> Self {
        let fields: [String: JSONValue] = ["version": .number(Double(record.version)), "actor": .string(record.actor)]
        return Self(type: "policy.changed", timestamp: record.time, data: fields)
    }
}
