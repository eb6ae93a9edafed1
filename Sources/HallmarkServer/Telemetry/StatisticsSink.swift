import Foundation
import HallmarkCore
import HallmarkWire

/// Counts events in memory for the console. A background job adds the counts to the database.
final class StatisticsSink: EventSink {
    private struct State {
        var counts: [Statistic: Int] = [:]
        var knownVersions: Set<String> = []
        var day: Int64?
    }

    /// Phones name their own app versions, so only this many are told apart in one day.
    static let versionLimit = 100

    private let state = Locked(State())

    func record(_ event: Event) {
        switch event.payload {
        case .decision(let decision): record(decision)
        case .deviceReport(let report): record(report)
        case .adminChange, .providerCall, .sweep, .receiptRound, .webhooks, .fault: break
        }
    }

    /// A write that fails may still have been stored, so its counts are dropped rather than sent twice.
    func write(to store: any StatisticsStore, at now: Date) async throws {
        let counts = state.withLock { state in
            let today = now.unixSeconds / 86_400
            if let day = state.day, day != today { state.knownVersions = [] }
            state.day = today
            defer { state.counts = [:] }
            return state.counts
        }
        if !counts.isEmpty { try await store.add(counts, at: now) }
    }

    private func record(_ decision: DecisionEvent) {
        let guardName = decision.guardUse?.name ?? ""
        let outcome = decision.refusal?.code.rawValue ?? Statistic.passed
        let platform = StatisticsPlatform(decision.platform)
        let byStep = RefusalByStep(decision).map {
            Statistic(.refusalByStep, name: guardName, outcome: $0.outcome, on: platform)
        }
        state.withLock { state in
            state.counts[Statistic(.decision, name: guardName, outcome: outcome, on: platform), default: 0] += 1
            if let byStep { state.counts[byStep, default: 0] += 1 }
            if decision.isNewKey { state.counts[Statistic(.enrolment, on: platform), default: 0] += 1 }
            if let reason = decision.noEvidenceReason {
                state.counts[
                    Statistic(.noEvidence, name: guardName, outcome: reason.rawValue, on: platform), default: 0] += 1
            }
        }
    }

    private func record(_ report: DeviceReport) {
        let support = report.claimsUnsupported ? "unsupported" : Statistic.passed
        let system = report.systemLabel
        let platform = StatisticsPlatform(report.platform ?? .apple)
        state.withLock { state in
            state.counts[Statistic(.report, outcome: support, on: platform), default: 0] += 1
            let version = Self.label(ofAppVersion: report.device.appVersion, known: &state.knownVersions)
            for event in report.events {
                let outcome = event.hasFailed ? DeviceReport.Event.failed : Statistic.passed
                state.counts[Statistic(.stage, name: event.stageLabel, outcome: outcome, on: platform), default: 0] += 1
                state.counts[Statistic(.os, name: system, outcome: outcome, on: platform), default: 0] += 1
                state.counts[Statistic(.appVersion, name: version, outcome: outcome, on: platform), default: 0] += 1
            }
        }
    }

    private static func label(ofAppVersion reported: String?, known: inout Set<String>) -> String {
        let name = reported.flatMap { $0.isEmpty ? nil : $0 } ?? "not reported"
        if known.count < versionLimit { known.insert(name) }
        return known.contains(name) ? name : "other"
    }
}
