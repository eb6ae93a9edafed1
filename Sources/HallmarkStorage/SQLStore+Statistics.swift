package import Foundation
package import HallmarkCore

extension SQLStore {
    package func add(_ counts: [Statistic: Int], at time: Date) async throws {
        try await write { try $0.add(counts, at: time) }
    }

    package func deleteOldStatistics(at time: Date) async throws {
        try await write { try $0.deleteOldStatistics(at: time) }
    }

    package func statistics(over range: StatisticsRange, at time: Date) async throws -> [(
        start: Date, statistic: Statistic, count: Int
    )] {
        try await database.read { try $0.statistics(over: range, at: time) }
    }

    package func riskMetrics(amongFirst limit: Int, since time: Date) async throws -> RiskSample {
        try await database.read { try $0.riskMetrics(amongFirst: limit, since: time) }
    }
}
