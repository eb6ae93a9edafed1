import HallmarkCore
import HallmarkHTTP
import HallmarkWire

/// What a guard's event says about the app's request. Only an authenticated proxy or backend may describe it.
extension Call {
    private static let loggedMethodBytes = 16
    private static let loggedPathBytes = 256

    /// For `/v1/check`. Only Envoy puts the app's path after the guard's name.
    func forwardedSource(behind proxies: [IPRange]) -> RequestSource {
        let address = forwardedAddress(behind: proxies)
        guard morePath.isEmpty else { return guardedSource(address: address, method: request.method, url: morePath) }
        return guardedSource(
            address: address, method: request.headers.values(of: "X-Forwarded-Method").first,
            url: request.headers.values(of: "X-Forwarded-Uri").first)
    }

    func guardedSource(address: IPAddress?, method: String?, url: String?) -> RequestSource {
        var described = source
        described.address = address?.description
        described.subscriber = address?.subscriberBytes
        described.method = method.map { String(decoding: $0.utf8.prefix(Self.loggedMethodBytes), as: UTF8.self) }
        described.path = url.map(Self.loggedPath)
        return described
    }

    /// The last address in `X-Forwarded-For` that is no trusted proxy's. The caller's own address is never used, because
    /// it would put all clients in one bucket.
    private func forwardedAddress(behind proxies: [IPRange]) -> IPAddress? {
        let hops = request.headers.values(of: "X-Forwarded-For").flatMap { $0.utf8.split(separator: UInt8(ascii: ",")) }
        for hop in hops.reversed() {
            // The client may have written everything before an entry that cannot be read.
            guard let address = IPAddress(forwarded: String(decoding: hop, as: UTF8.self).trimmed) else { return nil }
            if !proxies.contains(where: { $0.contains(address) }) { return address }
        }
        return nil
    }

    /// Leaves out the query, the fragment and all that precedes the path, because each may hold a secret.
    private static func loggedPath(of url: String) -> String {
        let slash = UInt8(ascii: "/")
        var path = url.utf8.prefix { $0 != UInt8(ascii: "?") && $0 != UInt8(ascii: "#") }
        if path.first != slash {
            path = path.drop { $0 != slash }
            if path.starts(with: [slash, slash]) { path = path.dropFirst(2).drop { $0 != slash } }
        }
        return String(decoding: path.prefix(loggedPathBytes), as: UTF8.self)
    }
}
