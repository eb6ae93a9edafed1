package import Foundation
import HallmarkWire

/// Names one attested key: the first 16 bytes of the SHA-256 of its key ID.
///
/// It has no `description`, so that a whole ID cannot slip into a log.
package struct InstanceID: Hashable, Comparable, Sendable, CustomReflectable {
    // Caches hold many IDs, and `Data` would allocate twice for each.
    private let high: UInt64
    private let low: UInt64

    package init(keyID: Data) { self.init(startOf: sha256(keyID)) }

    package init?(bytes: Data) {
        guard bytes.count == 16 else { return nil }
        self.init(startOf: bytes)
    }

    package init?(hex: String) {
        guard hex.utf8.count == 32 else { return nil }
        guard let bytes = Data(hex: hex) else { return nil }
        self.init(bytes: bytes)
    }

    private init(startOf data: Data) {
        (high, low) = data.withUnsafeBytes { bytes in
            (
                UInt64(bigEndian: bytes.loadUnaligned(as: UInt64.self)),
                UInt64(bigEndian: bytes.loadUnaligned(fromByteOffset: 8, as: UInt64.self))
            )
        }
    }

    package var bytes: Data { withUnsafeBytes(of: (high.bigEndian, low.bigEndian)) { Data($0) } }

    package var hex: String { bytes.hex }

    /// The first half of the ID, which is all that logs may show.
    package var keyHash: String { withUnsafeBytes(of: high.bigEndian) { Data($0).hex } }

    package var customMirror: Mirror { Mirror(self, children: ["keyHash": keyHash]) }

    /// The order of their bytes, which is also the databases' order.
    package static func < (left: Self, right: Self) -> Bool { (left.high, left.low) < (right.high, right.low) }
}
