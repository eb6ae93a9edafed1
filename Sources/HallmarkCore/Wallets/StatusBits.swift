import CHallmarkZlib
import Foundation
import HallmarkWire

/// Encodes a token status list that has one bit for each entry.
enum StatusBits {
    /// Index 0 is the lowest bit of the first byte. The result is in the zlib format.
    static func compressed(setting indices: [Int], of count: Int) throws -> Data {
        var bits = [UInt8](repeating: 0, count: count / 8)
        for index in indices {
            guard (0..<count).contains(index) else { throw StoreError("a status entry is outside its list") }
            bits[index / 8] |= 1 << (index % 8)
        }
        var length = compressBound(uLong(bits.count))
        var compressed = [UInt8](repeating: 0, count: Int(length))
        guard compress(&compressed, &length, bits, uLong(bits.count)) == Z_OK else { throw Problem.internalFault }
        return Data(compressed.prefix(Int(length)))
    }
}
