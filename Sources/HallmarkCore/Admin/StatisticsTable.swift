import Foundation
import HallmarkWire

/// Sums the stored statistics of one range.
struct StatisticsTable {
    let rows: [(start: Date, statistic: Statistic, count: Int)]
    let range: StatisticsRange
    let now: Date

    /// Phones choose the names in some lists, so those lists are cut to this length.
    private static let listLimit = 50

    func series(where isWanted: (Statistic) -> Bool) -> [Int] {
        var counts = Array(repeating: 0, count: range.stepCount)
        let start = range.start(at: now).unixSeconds
        for row in rows where isWanted(row.statistic) {
            let index = Int((row.start.unixSeconds - start) / range.step)
            if counts.indices.contains(index) { counts[index] += row.count }
        }
        return counts
    }

    func figures(ofGuard name: String, at level: Guard.Level, under rule: Enforcement.Rule) -> Overview.GuardFigures {
        func verdicts(_ verdict: String, on platform: StatisticsPlatform? = nil) -> [Int] {
            series { statistic in
                statistic.topic == .decision && statistic.name == name
                    && (platform == nil || statistic.platform == platform)
                    && verdict
                        == (statistic.outcome == Statistic.passed
                            ? "valid" : ErrorCode(rawValue: statistic.outcome).verdict)
            }
        }
        let byPlatform = StatisticsPlatform.allCases.map { platform in
            func total(_ verdict: String) -> Int { verdicts(verdict, on: platform).reduce(0, +) }
            return Overview.PlatformVerdicts(
                platform: platform, valid: total("valid"), invalid: total("invalid"), missing: total("missing"))
        }
        return Overview.GuardFigures(
            name: name, level: level.rawValue, mode: rule.mode.rawValue, percent: rule.percent, codes: rule.codes,
            nextStep: nextStep(ofGuard: name, after: rule), valid: verdicts("valid"),
            invalid: verdicts("invalid"), missing: verdicts("missing"),
            byPlatform: byPlatform.filter { $0.valid + $0.invalid + $0.missing > 0 },
            refusals: refusals(among: { $0.name == name }, adapt: \.asGuardRefusal),
            noEvidenceReasons: totals(by: \.outcome) { $0.topic == .noEvidence && $0.name == name }.map(
                Overview.ReasonCount.init))
    }

    func refusals(among isWanted: (Statistic) -> Bool, adapt: (Problem) -> Problem) -> [Overview.Refusal] {
        totals(by: \.outcome) { $0.topic == .decision && $0.outcome != Statistic.passed && isWanted($0) }.map {
            let code = ErrorCode(rawValue: $0.name)
            return Overview.Refusal(code: code, action: adapt(Problem(code, "")).action, count: $0.count)
        }
    }

    var enrolments: Overview.Enrolments {
        Overview.Enrolments(
            counts: series { $0.topic == .enrolment },
            apple: series { $0.topic == .enrolment && $0.platform == .apple },
            android: series { $0.topic == .enrolment && $0.platform == .android })
    }

    var devices: Overview.Devices {
        Overview.Devices(
            supported: series { $0.topic == .report && $0.outcome == Statistic.passed },
            unsupported: series { $0.topic == .report && $0.outcome != Statistic.passed },
            byStage: failures(by: .stage), byOS: failures(by: .os), byAppVersion: failures(by: .appVersion))
    }

    private func failures(by topic: Statistic.Topic) -> [Overview.Failures] {
        let failed = Dictionary(
            uniqueKeysWithValues: totals(by: \.name) { $0.topic == topic && $0.outcome != Statistic.passed })
        let all = totals(by: \.name) { $0.topic == topic }.map {
            Overview.Failures(name: $0.name, events: $0.count, failed: failed[$0.name] ?? 0)
        }
        return Array(all.sorted { $0.failed > $1.failed }.prefix(Self.listLimit))
    }

    /// Largest first.
    private func totals(by label: (Statistic) -> String, where isWanted: (Statistic) -> Bool) -> [(
        name: String, count: Int
    )] {
        let counts = rows.filter { isWanted($0.statistic) }.map { (label($0.statistic), $0.count) }
        return Self.largestFirst(Dictionary(counts, uniquingKeysWith: +))
    }

    static func largestFirst(_ counts: [String: Int]) -> [(name: String, count: Int)] {
        counts.map { (name: $0.key, count: $0.value) }.sorted { ($1.count, $0.name) < ($0.count, $1.name) }
    }
}
