package import Foundation
package import HallmarkCore
package import HallmarkCrypto

extension SQLStore {
    package func review(_ uses: [(id: InstanceID, use: RecentUse?)], by review: InstanceReview) async throws
        -> [InstanceID]
    {
        try await write { try $0.review(uses, by: review) }
    }

    package func instances(withIDs ids: [InstanceID]) async throws -> [Instance] {
        ids.isEmpty ? [] : try await database.read { try $0.instances(withIDs: ids) }
    }

    package func candidates(for search: InstanceSearch, after start: Data, before end: Data, limit: Int) async throws
        -> [InstanceID]
    {
        try await database.read { try $0.candidates(for: search, after: start, before: end, limit: limit) }
    }

    package func flagged(below severity: Int, and id: Data, limit: Int) async throws -> [(
        id: InstanceID, severity: Int
    )] {
        try await database.read { try $0.flagged(below: severity, and: id, limit: limit) }
    }

    package func activity(of id: InstanceID, since time: Date) async throws -> [ActivityCount] {
        try await database.read { try $0.activity(of: id, since: time) }
    }

    package func networks(of id: InstanceID, since time: Date, limit: Int) async throws -> [NetworkUse] {
        try await database.read { try $0.networks(of: id, since: time, limit: limit) }
    }

    package func timeline(of id: InstanceID, before time: Date, limit: Int) async throws -> [TimelineEntry] {
        try await database.read { try $0.timeline(of: id, before: time, limit: limit) }
    }

    package func activity(after id: Data, limit: Int) async throws -> [(id: InstanceID, count: ActivityCount)] {
        try await database.read { try $0.activity(after: id, limit: limit) }
    }
}
