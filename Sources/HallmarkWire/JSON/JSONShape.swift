import Foundation

/// A pass over JSON for what Foundation lets through: deep nesting, repeated keys and trailing commas.
///
/// Two readers can disagree about a repeated key, which is how a signed text comes to mean two things.
/// Everything else about syntax is left to the decoder.
struct JSONShape {
    private let bytes: [UInt8]
    private let isJSON5: Bool
    private let name: String
    private var position = 0

    static func check(_ data: Data, isJSON5: Bool, name: String) throws {
        var shape = JSONShape(bytes: [UInt8](data), isJSON5: isJSON5, name: name)
        try shape.scan()
    }

    private mutating func scan() throws {
        var keysOfOpenContainers: [Set<String>] = []
        var lastToken = 0..<0
        while let token = nextToken() {
            switch Unicode.Scalar(bytes[token.lowerBound]) {
            case "{", "[":
                keysOfOpenContainers.append([])
                guard keysOfOpenContainers.count <= Limits.nesting else {
                    throw problem("is nested more than \(Limits.nesting) levels deep")
                }
            case "}", "]":
                guard isJSON5 || bytes[lastToken].first != UInt8(ascii: ",") else {
                    throw problem("has a comma before a closing bracket, which JSON forbids")
                }
                _ = keysOfOpenContainers.popLast()
            case ":" where !keysOfOpenContainers.isEmpty:
                let key = try key(in: lastToken)
                guard keysOfOpenContainers[keysOfOpenContainers.count - 1].insert(key).inserted else {
                    throw problem("has the key \(key.quoted) twice; keep one")
                }
            default: break
            }
            lastToken = token
        }
    }

    private mutating func nextToken() -> Range<Int>? {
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

    private func isQuote(_ byte: UInt8) -> Bool { byte == UInt8(ascii: "\"") || isJSON5 && byte == UInt8(ascii: "'") }

    private func endsWord(_ byte: UInt8) -> Bool {
        switch Unicode.Scalar(byte) {
        case "{", "}", "[", "]", ":", ",", "/", "\0"..." ": true
        default: isQuote(byte)
        }
    }

    /// A key as the decoder will see it, so that an escape cannot disguise a repeat.
    private func key(in token: Range<Int>) throws -> String {
        let text = bytes[token]
        guard text.contains(UInt8(ascii: "\\")) else {
            return String(decoding: text.first.map(isQuote) == true ? text.dropFirst().dropLast() : text, as: UTF8.self)
        }
        let object = Data("{".utf8) + text + Data(":0}".utf8)
        guard let key = try? JSON.decoder(isJSON5: isJSON5).decode([String: Int].self, from: object).keys.first else {
            throw problem("has a key with a broken escape")
        }
        return key
    }

    private func problem(_ predicate: String) -> Problem {
        let line = bytes[..<position].count { $0 == UInt8(ascii: "\n") } + 1
        return Problem(.malformed, "\(name) \(predicate)\(line > 1 ? " (line \(line))" : "").")
    }
}
