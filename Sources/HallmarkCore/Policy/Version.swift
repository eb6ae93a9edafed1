import HallmarkWire

/// A version that compares as numbers, so that 16.10 follows 16.9 and 17 equals 17.0.
package struct Version: Sendable, Hashable, Comparable, CustomStringConvertible {
    // Token checks parse versions, so the usual three numbers are stored without allocating.
    private var first = 0
    private var second = 0
    private var third = 0
    /// Trailing zeros are removed.
    private var rest: [Int] = []

    /// Below every version that a policy can name.
    static let zero = Version(major: 0)
    private static let digitLimit = 15

    /// Parses a version in a policy, which may have only numbers and dots.
    package init?(exactly text: String) {
        let parts = text.utf8.split(separator: UInt8(ascii: "."), omittingEmptySubsequences: false)
        guard parts.count <= 8 else { return nil }
        guard parts.allSatisfy({ (1...Self.digitLimit).contains($0.count) }) else { return nil }
        guard parts.allSatisfy({ $0.allSatisfy(Self.isDigit) }) else { return nil }
        self.init(reported: text)
    }

    /// Parses a version from a phone. A suffix, as in `16.5.1 (a)` or `2.0-beta`, is ignored, and text with
    /// no numbers is zero.
    package init(reported text: String) {
        var place = 0
        var number = 0
        var digits = 0
        for byte in text.utf8.drop(while: { $0 == UInt8(ascii: "v") }) {
            if byte == UInt8(ascii: ".") {
                set(number, at: place)
                place += 1
                number = 0
                digits = 0
            } else if !Self.isDigit(byte) {
                break
            } else if digits < Self.digitLimit {
                number = number * 10 + Int(byte - UInt8(ascii: "0"))
                digits += 1
            }
        }
        set(number, at: place)
        while rest.last == 0 { rest.removeLast() }
    }

    init(major: Int) { first = major }

    /// The major version, such as 16 for 16.6.1.
    var major: Version { Version(major: first) }

    var nextMajor: Version { Version(major: first + 1) }

    package var description: String {
        let numbers = third == 0 && rest.isEmpty ? [first, second] : [first, second, third] + rest
        return numbers.map(String.init).joined(separator: ".")
    }

    package static func < (left: Self, right: Self) -> Bool {
        let (leftStart, rightStart) = ((left.first, left.second, left.third), (right.first, right.second, right.third))
        return leftStart == rightStart ? left.rest.lexicographicallyPrecedes(right.rest) : leftStart < rightStart
    }

    private mutating func set(_ number: Int, at place: Int) {
        switch place {
        case 0: first = number
        case 1: second = number
        case 2: third = number
        default: rest.append(number)
        }
    }

    private static func isDigit(_ byte: UInt8) -> Bool { (UInt8(ascii: "0")...UInt8(ascii: "9")).contains(byte) }
}

/// The versions that are at least `from` and less than `below`.
struct VersionSpan: Sendable, Equatable {
    var from = Version.zero
    var below: Version?

    func contains(_ version: Version) -> Bool { version >= from && below.map { version < $0 } ?? true }
}
