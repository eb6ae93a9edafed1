import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkHTTP
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

/// Honest users and attackers send a day's requests to the real service's routes, on a simulated clock.
package struct AbuseSimulation: Sendable {
    package struct Report: Sendable, CustomStringConvertible {
        package var honestInstalls = 0
        package var honestRequests = 0
        /// One line for each honest install that was flagged, and for each that was refused.
        package var flagged: [String] = []
        package var refused: [String] = []
        /// For each attacker that crossed a threshold, the seconds until it was flagged. Nil if it never was.
        package var delays: [Int?] = []
        var attackers: [String] = []

        package var meetsTargets: Bool {
            flagged.count * 1000 <= honestInstalls && !delays.isEmpty && delays.allSatisfy { $0 ?? .max <= 60 }
        }

        package var description: String {
            func tally(_ lines: [String]) -> String {
                Dictionary(grouping: lines) { $0 }.map { "\n  \($1.count) × \($0)" }.sorted().joined()
            }
            return """
                \(honestInstalls) honest installs sent \(honestRequests) requests.
                Flagged: \(flagged.count)\(tally(flagged))
                Refused at least once: \(refused.count)\(tally(refused))
                \(attackers.joined(separator: "\n"))
                """
        }
    }

    /// docs/guides/limits.md shows the same.
    package static let recommendedPolicy = """
        {
          outcomes: { request_rate: "deny", many_networks: "deny" },
          guards: {
            api: { quota: { requests: 20000, seconds: 86400 } },
            pay: { quota: { requests: 20, seconds: 86400 }, minimum_install_age: 3600 },
          },
        }

        """

    /// The service stores its counts this often.
    private static let step = 2

    private let installs: Int
    private let seconds: Int
    private let policy: String
    private let seed: UInt64

    package init(installs: Int, seconds: Int = 86_400, policy: String = "{}", seed: UInt64) {
        self.installs = installs
        self.seconds = seconds
        self.policy = policy
        self.seed = seed
    }

    package func run() async throws -> Report {
        let folder = try TemporaryFolder()
        let clock = TestClock()
        var settings = Settings()
        settings.rules.apps = [AppleApp(id: appID)]
        settings.rules.androidApps = [.example()]
        settings.rules.guards = ["api": Guard(.token), "pay": Guard(.assertion)]
        settings.rules.adminKey = try AdminKey(adminKey)
        settings.listen = ListenAddress(host: "127.0.0.1", port: 0)
        (settings.privateListen, settings.dataFolder) = (settings.listen, folder["data"])
        settings.trustedProxies = [IPRange("127.0.0.1")].compactMap { $0 }
        let server = try await Server(settings: settings, roots: testRoots, log: Log { _ in }, deadline: .never) {
            clock.now
        }
        let result = await Task { try await blocking { try play(on: server, clock: clock) } }.result
        await server.stop()
        withExtendedLifetime(folder) {}
        return try result.get()
    }

    private func play(on server: Server, clock: TestClock) throws -> Report {
        let service = SimulatedService(
            url: server.url, port: server.address.port, privatePort: server.privateAddress.port, clock: clock)
        try service.call("PUT", "/v1/admin/policy", body: policy.bytes)
        var random = SeededRandom(seed: seed)
        let users = HonestUser.population(of: installs, random: &random)
        func enrol(_ index: Int) throws -> SimulatedPhone {
            try SimulatedPhone(on: service, isAndroid: index % 2 == 0, from: users[index].requests[0].address)
        }
        var phones = try users.indices.map { index in
            clock.advance(1)
            return users[index].enrolsAt == nil ? try enrol(index) : nil
        }
        let attackers = try Attacker.Kind.allCases.map { try Attacker($0, on: service) }
        clock.advance(2 * 86_400)
        let schedule = Dictionary(
            grouping: users.indices.flatMap { index in users[index].requests.map { (index, $0) } }
        ) {
            $0.1.second / Self.step
        }
        var report = Report(honestInstalls: users.count)
        for second in stride(from: 0, to: seconds, by: Self.step) {
            for (index, request) in schedule[second / Self.step] ?? [] {
                let phone = try phones[index] ?? enrol(index)
                phones[index] = phone
                _ =
                    try request.isPayment
                    ? phone.pay(as: users[index].account, from: request.address) : phone.browse(from: request.address)
                report.honestRequests += 1
            }
            for attacker in attackers { try attacker.act(at: second) }
            clock.advance(Double(Self.step))
            try waitFor { try await server.storeUsage() }
        }
        for (user, phone) in zip(users, phones) {
            if let flags = phone?.flags, !flags.isEmpty {
                report.flagged.append("\(user.kind.rawValue): \(flags.sorted())")
            }
            if let codes = phone?.refusals, !codes.isEmpty {
                report.refused.append("\(user.kind.rawValue): \(codes.sorted())")
            }
        }
        for attacker in attackers { describe(attacker, in: &report) }
        return report
    }

    private func describe(_ attacker: Attacker, in report: inout Report) {
        var noticed = attacker.flaggedAt.map { "flagged after \($0) s \(attacker.flags.sorted())" } ?? "never flagged"
        if let crossedAt = attacker.crossedAt {
            let delay = attacker.flaggedAt.map { $0 - crossedAt }
            report.delays.append(delay)
            noticed += ", having crossed a threshold after \(crossedAt) s"
        }
        report.attackers.append(
            "\(attacker.kind.rawValue): \(attacker.requests) requests and \(attacker.payments) payments; \(noticed).")
    }
}
