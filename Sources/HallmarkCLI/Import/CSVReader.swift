import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkWire

/// The rows under a header, as spreadsheets, psql and sqlite3 write them.
struct CSVReader: RowReader {
    private let lines: LineReader
    private let separator: UInt8
    private let header: [String]
    private var hasStopped = false

    static let separators = Array(",;\t|".utf8)

    /// Returns nil unless `line` is a header, which means that it names a key or attestation column.
    init?(header line: Data, of lines: LineReader, columns: ImportColumns) {
        for separator in Self.separators {
            var record = CSVRecord(separator: separator)
            record.take(line: line)
            guard (2...ImportRow.columnLimit).contains(record.cells.count), !record.isInQuotes else { continue }
            let names = record.cells.map(\.text.trimmed)
            guard columns.containsKeyColumn(names) else { continue }
            self.lines = lines
            self.separator = separator
            header = names
            return
        }
        return nil
    }

    mutating func next() throws -> ExportedRow? {
        while !hasStopped, let line = try lines.next() {
            let place = "line \(line.number)"
            guard let record = try record(startingWith: line) else {
                hasStopped = true
                return ExportedRow(
                    at: place,
                    refusal: "A quote is never closed, or the row is longer than the limit of \(lines.limit) bytes. "
                        + "The rest was not read.")
            }
            if isSkippable(record) { continue }
            return ExportedRow(at: place) { try row(from: record) }
        }
        return nil
    }

    private func record(startingWith first: LineReader.Line) throws -> CSVRecord? {
        var record = CSVRecord(separator: separator)
        var length = 0
        var line: LineReader.Line? = first
        while let text = try? line?.contents.get() {
            length += text.count + 1
            guard length <= lines.limit else { return nil }
            record.take(line: text)
            guard record.isInQuotes else { return record }
            line = try lines.next()
        }
        return nil
    }

    /// An empty row, a comment, psql's count of rows, or the header of a further file that was joined to this one.
    private func isSkippable(_ record: CSVRecord) -> Bool {
        let filled = record.cells.lazy.map(\.text.trimmed).filter { !$0.isEmpty }
        guard let first = filled.first else { return true }
        guard filled.dropFirst().isEmpty else { return filled.elementsEqual(header.lazy.filter { !$0.isEmpty }) }
        let isCount = first.hasPrefix("(") && (first.hasSuffix(" rows)") || first.hasSuffix(" row)"))
        return isCount || first.hasPrefix("#") || first.hasPrefix("//")
    }

    private func row(from record: CSVRecord) throws -> ImportRow {
        guard !record.hasTextAfterQuote else {
            throw Problem(.malformed, "Text follows a closing quote. Write a quote inside a cell twice.")
        }
        // A short row is refused, because a missing cell may have held a ban.
        let namedCount = (header.lastIndex { !$0.isEmpty } ?? 0) + 1
        let extraCells = record.cells.dropFirst(header.count)
        guard record.cells.count >= namedCount, extraCells.allSatisfy(\.text.isEmpty) else {
            throw Problem(
                .malformed, "The row has \(record.cells.count.counted("cell")), and the header has \(header.count).")
        }
        var cells: [ImportRow.Cell] = []
        for (index, (name, cell)) in zip(header, record.cells).enumerated() {
            let value = Self.value(of: cell)
            if name.isEmpty, value == .null { continue }
            cells.append(
                ImportRow.Cell(
                    column: name.isEmpty ? "#\(index + 1)" : name, value: value,
                    isText: Data(cell.bytes).utf8Text != nil))
        }
        return ImportRow(csv: cells)
    }

    /// Databases write SQL's NULL as nothing, as the unquoted word, or as `\N`.
    private static func value(of cell: CSVRecord.Cell) -> JSONValue {
        let text = cell.text
        if text.isEmpty { return .null }
        return !cell.isQuoted && ["NULL", "null", "\\N"].contains(text) ? .null : .string(text)
    }
}
