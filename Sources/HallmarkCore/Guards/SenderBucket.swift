import Foundation
import HallmarkCrypto

/// Puts each client in one of 100 buckets, for `enforce_percent`. Backends reproduce this function, so it never
/// changes.
package enum SenderBucket {
    /// Returns the first four bytes of the client's SHA-256, read as a big-endian number, modulo 100. A client is an
    /// instance ID's 16 bytes, an IPv4 address's 4 bytes, or the first 8 bytes of an IPv6 address.
    package static func of(_ sender: some Sequence<UInt8>) -> Int {
        let number: UInt32 = sha256(Data(sender)).prefix(4).reduce(0) { $0 << 8 | UInt32($1) }
        return Int(number % 100)
    }
}
