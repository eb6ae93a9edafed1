import Foundation
import HallmarkWire

/// Columns under headings. Cells may hold text from a phone, so control characters are escaped.
struct Table {
    private var rows: [[String]]
    /// The columns from this one on hold numbers.
    private let firstNumeric: Int

    init(_ headings: [String], numericFrom firstNumeric: Int = .max) {
        rows = [headings]
        self.firstNumeric = firstNumeric
    }

    mutating func add(_ cells: [String?]) { rows.append(cells.map { $0?.printable ?? "-" }) }

    var text: String {
        let widths = rows[0].indices.map { column in rows.map { $0[column].count }.max() ?? 0 }
        let lines = rows.map { row in
            row.enumerated().map { column, cell in
                let padding = String(repeating: " ", count: widths[column] - cell.count)
                if column >= firstNumeric { return padding + cell }
                return column == row.count - 1 ? cell : cell + padding
            }.joined(separator: "  ")
        }
        return ([Terminal.bold(lines[0])] + lines.dropFirst()).joined(separator: "\n")
    }
}

extension Int {
    /// With commas between thousands, whatever the locale.
    var grouped: String {
        guard self >= 1000 else { return String(self) }
        return "\((self / 1000).grouped),\(String(1000 + self % 1000).dropFirst())"
    }

    func counted(_ noun: String) -> String { "\(grouped) \(noun)\(self == 1 ? "" : "s")" }
}
