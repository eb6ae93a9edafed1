package import Foundation
package import HallmarkCore

extension SQLStore {
    package func register(endpoints: [String], at now: Date, until end: Date, keeping limit: Int) async throws -> Int {
        if endpoints.isEmpty, try await database.read({ try $0.run("SELECT 1 FROM webhook_endpoints", []).isEmpty }) {
            return 0
        }
        return try await write { try $0.register(endpoints: endpoints, at: now, until: end, keeping: limit) }
    }

    package func takeDueWebhooks(for endpoint: String, limit: Int, at now: Date, until end: Date) async throws
        -> [DueWebhook]
    {
        guard try await database.read({ try $0.hasDueWebhooks(for: endpoint, at: now) }) else { return [] }
        return try await write { try $0.takeDueWebhooks(for: endpoint, limit: limit, at: now, until: end) }
    }

    package func finishWebhooks(for endpoint: String, retrying times: [String: Date?]) async throws {
        try await write { try $0.finishWebhooks(for: endpoint, retrying: times) }
    }
}
