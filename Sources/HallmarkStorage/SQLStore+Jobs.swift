package import Foundation
package import HallmarkCore

/// What the replicas' background jobs share: leases, Google's status list, heartbeats and the queue of receipts.
extension SQLStore {
    package func take(_ lease: Lease, as holder: String, from now: Date, until end: Date) async throws -> Bool {
        try await write { try $0.take(lease, as: holder, from: now, until: end) }
    }

    package func release(_ lease: Lease, as holder: String) async throws {
        try await write { try $0.release(lease, as: holder) }
    }

    package func statusListRecord() async throws -> StatusListRecord? {
        try await database.lookUp { try $0.statusListRecord() }
    }

    package func statusListJSON() async throws -> Data? { try await database.lookUp { try $0.statusListJSON() } }

    package func replaceStatusList(with json: Data, as record: StatusListRecord, at now: Date) async throws {
        try await write { try $0.replaceStatusList(with: json, as: record, at: now) }
    }

    package func takeStatusListLease(from now: Date, until end: Date) async throws -> Bool {
        try await write { try $0.takeLease(named: "status_list", as: "", from: now, until: end) }
    }

    package func record(_ heartbeat: Heartbeat, of replica: UUID, at now: Date, until end: Date) async throws {
        try await write { try $0.record(heartbeat, of: replica, at: now, until: end) }
    }

    package func removeHeartbeat(of replica: UUID) async throws {
        try await write { try $0.removeHeartbeat(of: replica) }
    }

    package func heartbeats(at now: Date) async throws -> [Heartbeat] {
        try await database.read { try $0.heartbeats(at: now) }
    }

    package func olderReplicas() async throws -> [String] { try await database.read { try $0.olderReplicas() } }

    package func takeDueReceipts(limit: Int, at now: Date, until end: Date) async throws -> [DueReceipt] {
        guard try await database.read({ try $0.mayHaveDueReceipts(at: now) }) else { return [] }
        return try await write { try $0.takeDueReceipts(limit: limit, at: now, until: end) }
    }

    package func pauseReceipts(until time: Date) async throws {
        try await write { try $0.pauseReceipts(until: time) }
    }

    package func finish(_ results: [ReceiptResult], at now: Date) async throws {
        try await write { try $0.finish(results, at: now) }
    }
}
