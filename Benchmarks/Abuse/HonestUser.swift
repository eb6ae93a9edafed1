import Foundation
import HallmarkTestSupport

/// One honest install's day. These populations are our own model, and not field data.
struct HonestUser {
    enum Kind: String, CaseIterable {
        case ordinary, heavy, commuter
        case carrierNAT = "carrier NAT"
        case ipv6 = "IPv6 privacy addresses"
        case vpn = "VPN"
        case family = "family account"
    }

    struct Request {
        let second: Int
        let address: String
        var isPayment = false
    }

    let kind: Kind
    let account: String
    /// Nil if it enrolled days ago.
    private(set) var enrolsAt: Int?
    private(set) var requests: [Request] = []

    private static let percentages: [Kind: Int] = [
        .ordinary: 55, .heavy: 2, .commuter: 15, .carrierNAT: 12, .ipv6: 6, .vpn: 4, .family: 6,
    ]

    static func population(of size: Int, random: inout SeededRandom) -> [HonestUser] {
        var users: [HonestUser] = []
        for kind in Kind.allCases {
            var leftInFamily = 0
            var account = ""
            for _ in 0..<max(1, size * (percentages[kind] ?? 0) / 100) {
                if leftInFamily == 0 {
                    account = "user-\(users.count)"
                    leftInFamily = kind == .family ? random.number(2...8) : 1
                }
                leftInFamily -= 1
                users.append(HonestUser(kind, account: account, random: &random))
            }
        }
        return users
    }

    private init(_ kind: Kind, account: String, random: inout SeededRandom) {
        self.kind = kind
        self.account = account
        let home = Self.address(in: random.number(1000...60_000), &random)
        let prefix = "2001:db8:\(String(random.number(1...0xFFFF), radix: 16))"
        for _ in 0..<random.number(3...10) {
            let address =
                switch kind {
                case .carrierNAT: Self.address(in: random.number(0...15), &random)
                case .ipv6: "\(prefix):\(random.number(1...9999))::\(random.number(1...9999))"
                case .vpn: Self.address(in: random.number(100...400), &random)
                default: home
                }
            browse(from: random.number(0...84_000), for: random.number(20...160), every: 4, at: address)
        }
        if kind == .heavy {
            let gap = Double(random.number(7...25)) / 10
            browse(from: random.number(0...70_000), for: random.number(3600...10_800), every: gap, at: home)
        }
        if kind == .commuter {
            for start in [random.number(25_000...32_000), random.number(60_000...68_000)] {
                roam(from: start, for: random.number(1200...4500), meanStay: 360, among: 0...99, &random)
            }
        }
        if kind == .vpn { roam(from: random.number(0...78_000), for: 7200, meanStay: 600, among: 100...400, &random) }
        for _ in 0..<random.number(kind == .heavy ? 2...8 : 0...2) {
            let during = random.pick(requests)
            requests.append(Request(second: during.second, address: during.address, isPayment: true))
        }
        enrolsAt = random.number(0...49) == 0 ? requests.map(\.second).min() : nil
    }

    private mutating func browse(from start: Int, for duration: Int, every gap: Double, at address: String) {
        requests += stride(from: 0, to: Double(duration), by: gap).map {
            Request(second: start + Int($0), address: address)
        }
    }

    /// The time on each network is exponential, so some users change far more often than the mean.
    private mutating func roam(
        from start: Int, for duration: Int, meanStay: Double, among networks: ClosedRange<Int>,
        _ random: inout SeededRandom
    ) {
        var second = start
        while second < start + duration {
            let stay = 1 + Int(-meanStay * log(Double.random(in: 0.0001...1, using: &random)))
            browse(
                from: second, for: min(stay, start + duration - second), every: 30,
                at: Self.address(in: random.number(networks), &random))
            second += stay
        }
    }

    private static func address(in network: Int, _ random: inout SeededRandom) -> String {
        "10.\(network / 256).\(network % 256).\(random.number(1...254))"
    }
}
