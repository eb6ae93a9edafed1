import Foundation

/// An IPv4 /24 or an IPv6 /48.
package struct Network: RawRepresentable, Sendable, Hashable, CustomStringConvertible {
    /// The stored form: the IP version, and then the prefix in the low 48 bits.
    package let rawValue: Int64

    /// Stands for a request with no address, and for the networks past an instance's limit.
    package static let unknown = Network(rawValue: 0)

    package init(rawValue: Int64) { self.rawValue = rawValue }

    /// `subscriber` is an IPv4 address's 4 bytes, or the first 8 of an IPv6 address.
    package init(subscriber: ArraySlice<UInt8>?) {
        guard let subscriber else {
            self = .unknown
            return
        }
        let isVersion4 = subscriber.count == 4
        let prefix: Int64 = subscriber.prefix(isVersion4 ? 3 : 6).reduce(0) { $0 << 8 | Int64($1) }
        rawValue = (isVersion4 ? 4 : 6) << 48 | prefix
    }

    package var description: String {
        switch rawValue >> 48 {
        case 4:
            return [16, 8, 0].map { String(rawValue >> $0 & 0xFF) }.joined(separator: ".") + ".0/24"
        case 6:
            var groups = [32, 16, 0].map { String(rawValue >> $0 & 0xFFFF, radix: 16) }
            while groups.last == "0" { groups.removeLast() }
            return groups.joined(separator: ":") + "::/48"
        default:
            return "unknown"
        }
    }
}
