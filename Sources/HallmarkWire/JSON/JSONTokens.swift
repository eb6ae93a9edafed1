import Foundation

/// Cuts JSON or JSON5 into brackets, colons, commas, strings and unquoted words.
struct JSONTokens {
    let bytes: [UInt8]
    let isJSON5: Bool
    private(set) var position = 0

    init(_ data: Data, isJSON5: Bool) {
        bytes = Array(bytesOf: data)
        self.isJSON5 = isJSON5
    }

    /// Lines and columns count from 1.
    func place(of offset: Int) -> (line: Int, column: Int) {
        let before = bytes[..<offset]
        let lineStart = before.lastIndex(of: UInt8(ascii: "\n")).map { $0 + 1 } ?? 0
        return (before.count { $0 == UInt8(ascii: "\n") } + 1, offset - lineStart + 1)
    }

    mutating func next() -> Range<Int>? {
        skipSpaceAndComments()
        guard position < bytes.count else { return nil }
        let start = position
        let first = bytes[start]
        position += 1
        if isQuote(first) {
            while position < bytes.count, bytes[position] != first {
                position += bytes[position] == UInt8(ascii: "\\") ? 2 : 1
            }
            position = min(position + 1, bytes.count)
        } else if !endsWord(first) {
            while position < bytes.count, !endsWord(bytes[position]) { position += 1 }
        }
        return start..<position
    }

    private mutating func skipSpaceAndComments() {
        while position < bytes.count {
            if bytes[position] <= UInt8(ascii: " ") {
                position += 1
            } else if isJSON5, isAt("//") {
                while position < bytes.count, !isAt("\n"), !isAt("\r") { position += 1 }
            } else if isJSON5, isAt("/*") {
                position += 2
                while position < bytes.count, !isAt("*/") { position += 1 }
                position = min(position + 2, bytes.count)
            } else {
                return
            }
        }
    }

    private func isAt(_ text: String) -> Bool { bytes[position...].starts(with: text.utf8) }

    func isQuote(_ byte: UInt8) -> Bool { byte == UInt8(ascii: "\"") || isJSON5 && byte == UInt8(ascii: "'") }

    private func endsWord(_ byte: UInt8) -> Bool {
        switch Unicode.Scalar(byte) {
        case "{", "}", "[", "]", ":", ",", "/", "\0"..." ": true
        default: isQuote(byte)
        }
    }
}
