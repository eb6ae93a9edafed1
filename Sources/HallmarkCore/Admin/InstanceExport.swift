import Foundation
import HallmarkWire

/// The forms in which a search's results are exported.
package enum InstanceExport: String, Sendable, CaseIterable {
    case jsonl, csv

    private static let columns: [(name: String, value: @Sendable (InstanceSummary) -> String?)] = [
        ("instance_id", \.id), ("key_hash", \.keyHash), ("status", \.status.rawValue),
        ("platform", \.platform?.rawValue),
        ("app_id", \.appID), ("account", \.account), ("account_source", \.accountSource?.rawValue),
        ("model", \.device?.model), ("os_version", \.device?.osVersion), ("app_version", \.device?.appVersion),
        ("certified_model", \.android?.model),
        ("certified_os_version", { $0.android?.osVersion ?? $0.certifiedOSVersion }),
        ("findings", { $0.findings.map(\.name).joined(separator: " ") }), ("enrolled_at", \.enrolledAt?.rfc3339),
        ("last_seen_at", \.lastSeenAt?.rfc3339), ("revoked_at", \.revokedAt?.rfc3339),
    ]

    package var mediaType: String { self == .csv ? "text/csv; charset=utf-8" : "application/jsonl" }

    /// The texts of all pages, joined, are one file.
    package func text(of instances: [InstanceSummary], isFirstPage: Bool) throws -> String {
        guard self == .csv else { return try instances.map { try JSON.printableText($0) + "\n" }.joined() }
        let header = isFirstPage ? [Self.columns.map(\.name)] : []
        let rows = instances.map { instance in Self.columns.map { Self.cell($0.value(instance) ?? "") } }
        return (header + rows).map { $0.joined(separator: ",") + "\r\n" }.joined()
    }

    /// An app chooses its account, model and versions. A spreadsheet runs a cell that starts like a formula, even in
    /// quotes, so an apostrophe goes first. Some spreadsheets split at semicolons, so the same goes after each of those.
    package static func cell(_ text: String) -> String {
        var safe = String.UnicodeScalarView()
        var isAtStart = true
        for scalar in text.printable.unicodeScalars {
            if isAtStart, "=+-@＝＋－＠".unicodeScalars.contains(scalar) { safe.append("'") }
            isAtStart = scalar == ";" || isAtStart && (scalar.properties.isWhitespace || scalar == "\"")
            safe.append(contentsOf: scalar == "\"" ? [scalar, scalar] : [scalar])
        }
        return "\"\(String(safe))\""
    }
}
