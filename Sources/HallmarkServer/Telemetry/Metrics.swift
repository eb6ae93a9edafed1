import Foundation
import HallmarkWire

/// One replica's counters, gauges and histograms, in Prometheus's text format.
final class Metrics: Sendable {
    enum Family: Int, CaseIterable {
        case responses, responseTime, decisions, noEvidence, enrolments, commitSize, appleCalls, receipts, reports
        case deviceEvents, idleInstances, appleFailures
        case shedConnections, webhooks
        case statusListAge, statusListEntries

        fileprivate var definition: (name: String, labels: [String], help: String) {
            switch self {
            case .responses:
                (
                    "responses_total", ["route", "status"],
                    "Replies, including those to requests that were refused before being read."
                )
            case .responseTime: ("response_seconds", ["route"], "From a request's last byte to its reply.")
            case .decisions:
                ("decisions_total", ["event", "guard", "mode", "outcome", "platform"], "Decisions, by error code.")
            case .noEvidence:
                (
                    "unavailable_evidence_total", ["guard", "reason"],
                    "Checked requests whose SDK said why it sent no evidence."
                )
            case .shedConnections:
                (
                    "shed_connections_total", ["listener", "connection"],
                    "Idle or new connections that a full listener closed."
                )
            case .webhooks: ("webhooks_total", ["outcome"], "Attempts to send a webhook, and webhooks dropped unsent.")
            case .enrolments: ("enrolments_total", ["platform"], "New instances.")
            case .commitSize: ("commit_size", [], "Writes that shared one commit.")
            case .appleCalls:
                ("apple_calls_total", ["call", "status"], "Calls to Apple. The status is none if there was no reply.")
            case .appleFailures: ("apple_failures_total", ["call", "cause"], "Calls to Apple that failed, by cause.")
            case .receipts: ("receipts_total", ["outcome"], "Receipts taken from the queue.")
            case .reports:
                (
                    "device_reports_total", ["app_attest"],
                    "Batches of events from phones, by whether they claim to be unsupported."
                )
            case .deviceEvents: ("device_events_total", ["stage", "outcome", "os"], "What phones say happened.")
            case .idleInstances: ("idle_instances_deleted_total", [], "Instances deleted for being idle.")
            case .statusListAge: ("status_list_age_seconds", [], "The age of Google's status list. 0 if none is set.")
            case .statusListEntries: ("status_list_entries", [], "Revoked and suspended serials in the status list.")
            }
        }

        fileprivate var type: String {
            switch self {
            case .statusListAge, .statusListEntries: "gauge"
            default: bounds == nil ? "counter" : "histogram"
            }
        }

        /// Nil unless it is a histogram.
        fileprivate var bounds: [Double]? {
            switch self {
            case .responseTime: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5]
            case .commitSize: [1, 2, 4, 8, 16, 32, 64, 128]
            default: nil
            }
        }
    }

    private struct Series {
        var counts: [Int]
        var sum = 0.0
    }

    /// Callers use fixed labels. This limit bounds the memory if one ever does not.
    private static let seriesLimit = 7000

    private let series = Locked(Family.allCases.map { _ in [[String]: Series]() })

    /// A gauge has a value from the start.
    init() { for family in Family.allCases where family.type == "gauge" { set(family, to: 0) } }

    func set(_ family: Family, to value: Int) { change(family, [], slots: 1) { $0.counts[0] = value } }

    func count(_ family: Family, _ labels: [String] = [], by amount: Int = 1) {
        change(family, labels, slots: 1) { $0.counts[0] += amount }
    }

    func observe(_ family: Family, _ value: Double, _ labels: [String] = []) {
        let bounds = family.bounds ?? []
        change(family, labels, slots: bounds.count + 1) { series in
            series.counts[bounds.firstIndex { value <= $0 } ?? bounds.count] += 1
            series.sum += value
        }
    }

    /// The caller supplies the current values of the gauges that are read on demand.
    func text(gauges: [(name: String, help: String, value: Int)]) -> String {
        let snapshot = series.withLock { $0 }
        var lines = gauges.flatMap {
            ["# HELP \($0.name) \($0.help)", "# TYPE \($0.name) gauge", "\($0.name) \($0.value)"]
        }
        for family in Family.allCases {
            let name = "hallmark_\(family.definition.name)"
            lines += [
                "# HELP \(name) \(family.definition.help)",
                "# TYPE \(name) \(family.type)",
            ]
            for (values, series) in snapshot[family.rawValue].sorted(by: { $0.key.lexicographicallyPrecedes($1.key) }) {
                func labels(_ more: [(String, String)] = []) -> String {
                    let pairs = (Array(zip(family.definition.labels, values)) + more).filter { !$0.1.isEmpty }.map {
                        "\($0)=\"\(Self.escaped($1))\""
                    }
                    return pairs.isEmpty ? "" : "{\(pairs.joined(separator: ","))}"
                }
                guard let bounds = family.bounds else {
                    lines.append("\(name)\(labels()) \(series.counts[0])")
                    continue
                }
                var total = 0
                for (bound, count) in zip(bounds.map { String($0) } + ["+Inf"], series.counts) {
                    total += count
                    lines.append("\(name)_bucket\(labels([("le", bound)])) \(total)")
                }
                lines += ["\(name)_sum\(labels()) \(series.sum)", "\(name)_count\(labels()) \(total)"]
            }
        }
        return lines.joined(separator: "\n") + "\n"
    }

    private func change(_ family: Family, _ labels: [String], slots: Int, _ change: (inout Series) -> Void) {
        series.withLock { all in
            func fresh() -> Series { Series(counts: Array(repeating: 0, count: slots)) }
            let isFull = all[family.rawValue].count >= Self.seriesLimit
            let labels = isFull && all[family.rawValue][labels] == nil ? labels.map { _ in "other" } : labels
            change(&all[family.rawValue][labels, default: fresh()])
        }
    }

    private static func escaped(_ label: String) -> String {
        label.printable.replacingOccurrences(of: "\\", with: "\\\\").replacingOccurrences(of: "\"", with: "\\\"")
    }
}
