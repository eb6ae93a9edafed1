package import Foundation

/// Writes the CBOR that a phone sends. It shares nothing with the verifier's reader, so neither hides the other's
/// mistakes.
package enum CBORWriter {
    package static func integer(_ value: Int) -> Data { value < 0 ? head(1, -1 - value) : head(0, value) }

    package static func bytes(_ value: Data) -> Data { head(2, value.count) + value }

    package static func text(_ value: String) -> Data { head(3, value.utf8.count) + Data(value.utf8) }

    package static func array(_ items: [Data]) -> Data { head(4, items.count) + items.joined() }

    package static func map(_ members: [(key: Data, value: Data)]) -> Data {
        head(5, members.count) + members.flatMap { $0.key + $0.value }
    }

    package static func map(_ members: [(key: String, value: Data)]) -> Data {
        map(members.map { (text($0.key), $0.value) })
    }

    private static func head(_ majorType: UInt8, _ argument: Int) -> Data {
        let (info, length): (UInt8, Int) =
            switch UInt64(argument) {
            case ..<24: (UInt8(argument), 0)
            case ..<0x100: (24, 1)
            case ..<0x1_0000: (25, 2)
            case ..<0x1_0000_0000: (26, 4)
            default: (27, 8)
            }
        return Data([majorType << 5 | info]) + UInt64(argument).bigEndianBytes.suffix(length)
    }
}

extension FixedWidthInteger {
    var bigEndianBytes: Data { withUnsafeBytes(of: bigEndian) { Data($0) } }
}
