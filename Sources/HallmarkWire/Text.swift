package import Foundation

extension Data {
    /// Nil unless the bytes are valid UTF-8.
    package var utf8Text: String? { String(data: self, encoding: .utf8) }

    /// Windows editors start UTF-8 files with a mark that is no part of the text.
    package var withoutByteOrderMark: Data { starts(with: [0xEF, 0xBB, 0xBF]) ? Data(dropFirst(3)) : self }
}

extension StringProtocol {
    package var trimmed: String { trimmingCharacters(in: .whitespacesAndNewlines) }
}
