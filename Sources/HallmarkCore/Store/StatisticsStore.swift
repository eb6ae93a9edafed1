package import Foundation
package import HallmarkWire

/// One thing that is counted for the console. It never names an instance.
package struct Statistic: Sendable, Hashable {
    /// These are stored, so a raw value never changes.
    package enum Topic: String, Sendable {
        /// The name is the guard's, if there is one. The outcome is ``Statistic/passed`` or an error code.
        case decision
        /// The name is the guard's. The outcome is the SDK's reason for sending no evidence.
        case noEvidence = "excuse"
        /// The name is the guard's. The outcome is that of a ``RefusalByStep``.
        case refusalByStep = "refusal_by_step"
        case enrolment
        /// A batch of events from a phone. The outcome is ``Statistic/passed`` unless it claims to be unsupported.
        case report
        /// Events on phones, by stage, by OS and by app version. The outcome is ``Statistic/passed`` unless the event
        /// failed.
        case stage, os
        case appVersion = "app_version"
    }

    package static let passed = "passed"

    package let topic: Topic
    package let name: String
    package let outcome: String
    package let platform: StatisticsPlatform

    package init(_ topic: Topic, name: String = "", outcome: String = passed, on platform: StatisticsPlatform = .apple)
    {
        self.topic = topic
        self.name = name
        self.outcome = outcome
        self.platform = platform
    }
}

/// The platform that a statistic is counted under. A request whose evidence is missing or unreadable has no known one.
/// These are stored, so a raw value never changes.
package enum StatisticsPlatform: String, Sendable, Codable, CaseIterable {
    case apple, android, unknown

    package init(_ platform: Platform?) {
        switch platform {
        case .apple: self = .apple
        case .android: self = .android
        case nil: self = .unknown
        }
    }
}

/// A period that ends now, divided into steps. Each range has its own rows, with one for each step that it shows.
package enum StatisticsRange: String, Sendable, Codable, CaseIterable {
    case hour, day, week, month

    /// In seconds.
    package var step: Int64 { [.hour: 60, .day: 3600, .week: 6 * 3600][self] ?? 86_400 }

    var stepCount: Int { [.hour: 60, .day: 24, .week: 28][self] ?? 30 }

    package func startOfStep(at time: Date) -> Date { Date(unixSeconds: time.unixSeconds / step * step) }

    package func start(at time: Date) -> Date { startOfStep(at: time) - Double(step) * Double(stepCount - 1) }
}

/// The part of the store behind the console's overview. Nothing in it decides a request.
package protocol StatisticsStore: Sendable {
    /// Adds to the step of each range that holds `time`.
    func add(_ counts: [Statistic: Int], at time: Date) async throws

    /// Deletes the steps that no range which ends at `time` reaches.
    func deleteOldStatistics(at time: Date) async throws

    /// The counts in each step of the range that ends at `time`, oldest first.
    func statistics(over range: StatisticsRange, at time: Date) async throws -> [(
        start: Date, statistic: Statistic, count: Int
    )]

    /// Counts the first `limit` instances by their risk metric. A metric from before `time` counts as none.
    func riskMetrics(amongFirst limit: Int, since time: Date) async throws -> RiskSample
}

package struct RiskSample: Sendable {
    /// Nil stands for no metric.
    package var instancesByMetric: [Int?: Int] = [:]
    /// The ID of the last instance that was read, if there may be more.
    package var last: Data?

    package init() {}
}
