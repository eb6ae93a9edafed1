import Foundation
import HallmarkWire

/// What the ban columns of one row say together.
enum RowBan {
    case allowed
    case banned(byColumn: String)
    case unclear(Problem)

    private struct Reading {
        let cell: ImportRow.Cell
        let kind: BanColumn
        let value: BanValue

        var meaning: BanColumn.Meaning { kind.meaning(of: value) }
    }

    init(_ cells: [(cell: ImportRow.Cell, kind: BanColumn)], at now: Date) {
        let readings = cells.map { Reading(cell: $0.cell, kind: $0.kind, value: BanValue($0.cell.value, at: now)) }
        let bans = readings.filter { $0.meaning == .banned }
        let doubts = readings.filter { $0.meaning == .unclear }
        // A time beside `revoked: false` may be that of a ban which was lifted.
        let saysNo = readings.contains { $0.kind == .ban && $0.value == .no }
        let clearBan = bans.first { $0.value != .pastTime || !saysNo }
        if let end = doubts.first(where: { $0.kind == .endOfBan }) {
            self = .unclear(Self.problem(with: end))
        } else if let ban = clearBan {
            // A clear ban explains whatever else is unclear, such as its reason.
            self = .banned(byColumn: ban.cell.column)
        } else if let doubt = bans.first ?? doubts.first {
            self = .unclear(Self.problem(with: doubt))
        } else {
            self = .allowed
        }
    }

    private static func problem(with reading: Reading) -> Problem {
        let advice =
            switch reading.kind {
            case .ban, .invertedBan: "Export the ban as true or false"
            case .permission, .status, .possibleBan:
                "With --column, map it to revoked to revoke the keys for which it is true or 1, "
                    + "or to not_revoked to revoke those for which it is false or 0"
            case .endOfBan: "A revocation never ends, so export only lasting bans, as revoked"
            }
        return Problem(
            .malformed,
            "The column \(reading.cell.column.quoted) is \(reading.cell.shownValue), which may or may not mean a ban. "
                + "\(advice). If it means none, use --ignore.")
    }
}

extension ImportRow.Cell {
    fileprivate var shownValue: String {
        guard !isEmpty else { return "empty" }
        if case .string(let text) = value { return text.quoted }
        return ((try? JSON.text(value)) ?? "").quoted
    }
}
