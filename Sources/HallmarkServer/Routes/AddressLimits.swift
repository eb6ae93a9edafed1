import Foundation
import HallmarkCore
import HallmarkHTTP
import HallmarkWire

/// Limits the public routes for each address.
struct AddressLimits: Sendable {
    let trustedProxies: [IPRange]
    private let limiter: RateLimiter<IPAddress>
    private let clock: @Sendable () -> Date

    /// At the default rates, this stops one address from triggering the `reattest` throttle for everyone.
    private static let costOfReattest = 20.0

    init(perSecond: Int, trustedProxies: [IPRange], clock: @escaping @Sendable () -> Date) {
        limiter = RateLimiter(perSecond: perSecond)
        self.trustedProxies = trustedProxies
        self.clock = clock
    }

    /// A large request is charged for its size. That cost is charged as a debt, so even a low limit allows one such
    /// request.
    func require(_ cost: Double, for call: Call) throws {
        guard let sender = Self.sender(of: call) else { return }
        guard limiter.take(cost, from: sender, at: clock()) else {
            throw Problem.rateLimited(
                "This address has sent too many requests. Try again shortly.", retryAfter: .random(in: 1...10))
        }
        let excess = Self.cost(ofSize: call.request.size) - cost
        if excess > 0 { limiter.charge(excess, to: sender, at: clock()) }
    }

    /// Reading this many bytes of the slowest JSON takes about as long as one renewal.
    static func cost(ofSize bytes: Int) -> Double { Double(bytes / 2048) }

    func chargeForReattest(_ call: Call) {
        if let sender = Self.sender(of: call) { limiter.charge(Self.costOfReattest, to: sender, at: clock()) }
    }

    /// Loopback is exempt, so that a local proxy which is not in `trusted_proxies` locks nobody out.
    private static func sender(of call: Call) -> IPAddress? {
        call.client.flatMap { $0.isLoopback ? nil : $0.subscriber }
    }
}

extension IPAddress {
    /// Some load balancers add the client's port, brackets or quotes.
    init?(forwarded hop: String) {
        // An address with no port is the usual form, and every check reads an address.
        if let bare = IPAddress(hop) {
            self = bare
            return
        }
        let text = hop.trimmingCharacters(in: ["\""])
        let host = ListenAddress(text)?.host ?? text.trimmingCharacters(in: ["[", "]"])
        self.init(String(host.prefix { $0 != "%" }))
    }
}

extension HTTPRequest {
    /// The bytes of its target, headers and body.
    var size: Int {
        headers.fields.reduce(path.utf8.count + query.utf8.count + body.count) {
            $0 + $1.name.utf8.count + $1.value.utf8.count
        }
    }

    /// Each proxy appends the address that it saw, so the list is read from the right, up to the first untrusted address.
    func clientAddress(behind proxies: [IPRange]) -> IPAddress? {
        guard !proxies.isEmpty else { return peer }
        var hops = headers.values(of: "X-Forwarded-For").flatMap { $0.split(separator: ",") }
        var address = peer
        while let known = address, proxies.contains(where: { $0.contains(known) }), let hop = hops.popLast()?.trimmed,
            let previous = IPAddress(forwarded: hop)
        {
            address = previous
        }
        return address
    }
}
