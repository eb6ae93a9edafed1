import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct SearchTests {
    @Test(arguments: Engine.allCases)
    func eachFilterFindsItsInstances(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        let old = try await harness.install(claiming: "a", newApp(model: "iPhone10,3", os: "16.7", appVersion: "1.10"))
        harness.clock.advance(100)
        let (android, new) = try await (harness.install(on: .android, claiming: "a"), harness.install())
        try await harness.use(old, from: "203.0.113.5")
        try await harness.use(new, from: "2001:db8:5:1::1")
        try await harness.use(android, from: "203.0.113.99")
        try await harness.setPolicy("{ minimum_os_version: '17' }")
        try await harness.settle()

        let now = harness.clock.now
        let cases: [(expected: [Install], search: (inout InstanceSearch) -> Void)] = [
            ([old, android, new], { _ in }), ([old, android], { $0.account = "a" }), ([], { $0.account = "A" }),
            ([old, android], { $0.network = network(of: "203.0.113.1") }),
            ([new], { $0.network = network(of: "2001:db8:5::") }),
            ([], { ($0.account, $0.network) = ("a", network(of: "2001:db8:5::")) }),
            ([android], { ($0.network, $0.platform) = (network(of: "203.0.113.1"), .android) }),
            ([old], { $0.status = .denied }), ([android, new], { $0.status = .allowed }),
            ([], { $0.status = .flagged }),
            ([old], { $0.finding = "update_required" }), ([android], { $0.platform = .android }),
            ([old, new], { $0.platform = .apple }), ([old], { $0.model = "iphone10,3" }), ([], { $0.model = "%" }),
            ([old], { $0.osVersion = "16.7" }), ([old], { ($0.osVersion, $0.platform) = ("16", .apple) }),
            ([], { $0.appVersion = "1.1" }), ([old], { $0.appVersion = "1.10" }),
            ([android, new], { $0.enrolledAfter = now }),
            ([old], { $0.enrolledBefore = now }), ([android, new], { $0.seenAfter = now }),
            ([old], { $0.seenBefore = now }),
        ]
        for (index, item) in cases.enumerated() {
            #expect(try await harness.find(item.search) == Set(item.expected.map(\.id)), "case \(index)")
        }
        let misspelt = await problem { try await harness.find { $0.finding = "many_network" } }
        #expect(misspelt?.code == .malformed && misspelt?.detail.contains("many_networks") == true)
    }

    @Test(arguments: Engine.allCases)
    func aSearchFindsCertifiedFactsAndRevocationsButNoNetworkOfARefusedRequest(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        let (android, other) = try await (harness.install(on: .android), harness.install())
        let certified = try #require(await harness.show(android).android?.osVersion)
        #expect(try await harness.show(android).device?.osVersion != certified)
        #expect(try await harness.find { $0.osVersion = certified } == [android.id])

        for install in [android, other] {
            harness.clock.advance(10)
            _ = try await harness.admin.instances.revoke(instanceNamed: install.id)
        }
        #expect(try await harness.find { $0.revokedAfter = harness.clock.now } == [other.id])
        #expect(try await harness.find { $0.revokedBefore = harness.clock.now } == [android.id])

        #expect(try await harness.use(other, from: "203.0.113.5") == "revoked")
        try await harness.settle()
        #expect(try await harness.find { $0.network = network(of: "203.0.113.5") }.isEmpty)
        let activity = try await harness.admin.history.activity(ofInstanceNamed: other.id, days: 1)
        #expect(activity.networks.map { "\($0.network) \($0.refused)" } == ["203.0.113.0/24 1"])
    }

    @Test(arguments: Engine.allCases)
    func pagesThatRunOutOfTimeStillListEachInstanceOnce(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        var ids: [String] = []
        for _ in 0..<12 { ids.append(try await harness.install().id) }
        let ticks = Locked(0.0)
        let hurried = InstanceFinder(session: harness.admin.session, store: harness.store, apps: harness.service.apps) {
            ticks.withLock {
                $0 += 0.05
                return $0
            }
        }
        var pages = [try await hurried.search(InstanceSearch(), limit: 2)]
        while let next = pages.last?.next {
            pages.append(try await hurried.search(InstanceSearch(), after: next, limit: 2))
        }
        #expect(pages.flatMap(\.instances).map(\.id) == ids.sorted())
        #expect(pages.dropLast().contains { $0.instances.isEmpty })
    }

    @Test(arguments: Engine.allCases)
    func theFlaggedComeWorstFirstAndEachHasItsHistory(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        try await harness.setPolicy("{ minimum_os_version: '17', thresholds: { networks_per_hour: 1 } }")
        var debugged = newApp()
        debugged.signals = ["debugger"]
        let (flagged, denied) = try await (
            harness.install(claiming: "a", debugged), harness.install(newApp(os: "16.7"))
        )
        let (bot, neighbour) = try await (harness.install(claiming: "a"), harness.install(on: .android))
        for address in ["10.0.0.1", "10.0.0.2", "10.0.1.1"] { try await harness.use(bot, from: address) }
        try await harness.use(neighbour, from: "10.0.1.9")
        harness.clock.advance(1)
        try await harness.settle()

        let first = try await harness.admin.finder.flagged(limit: 2)
        let second = try await harness.admin.finder.flagged(after: #require(first.next), limit: 2)
        #expect(
            (first.instances + second.instances).map(\.id) == [bot.id, denied.id, flagged.id] && second.next == nil)
        let activity = try await harness.admin.history.activity(ofInstanceNamed: bot.id, days: 30)
        #expect(
            activity.hours.map { "\($0.guardName ?? "-") \($0.outcome) \($0.requests)" } == [
                "- granted 1", "token valid 3",
            ])
        #expect(
            activity.networks.map { "\($0.network) \($0.requests) \($0.otherInstances)" } == [
                "10.0.0.0/24 2 0", "10.0.1.0/24 1 1",
            ])
        #expect(activity.sameAccount.map(\.id) == [flagged.id] && activity.sameNetwork.map(\.id) == [neighbour.id])
        let latest = try await harness.admin.history.timeline(ofInstanceNamed: bot.id, before: .distantFuture, limit: 1)
        let earlier = try await harness.admin.history.timeline(
            ofInstanceNamed: bot.id, before: #require(latest.next), limit: 1)
        #expect((latest.entries + earlier.entries).map { $0.detail ?? $0.event } == ["many_networks", "register"])

        harness.clock.advance(3600)
        #expect(try await harness.admin.finder.flagged(limit: 9).instances.map(\.id) == [denied.id, flagged.id])
    }

    @Test(arguments: [
        ("203.0.113.7", "203.0.113.0/24"), ("2001:db8:a:b::1", "2001:db8:a::/48"), ("2001:db8::1", "2001:db8::/48"),
        ("::1", "::/48"),
    ])
    func aNetworkIsWrittenAsUsual(address: String, expected: String) {
        #expect(network(of: address).description == expected)
    }

    @Test func noTextBecomesAFormulaOrBreaksItsCell() {
        var random = SeededRandom(seed: 1)
        let pieces = ["=", "+", "-", "@", "\t", "\r", "\n", " ", "\"", ",", ";", "a", "é", "\u{301}", "＝"]
        for _ in 0..<3000 {
            let text = (0..<random.number(0...6)).map { _ in random.pick(pieces) }.joined()
            let inner = Array(InstanceExport.cell(text).unicodeScalars.dropFirst().dropLast())
            #expect(!inner.contains { "\t\r\n".unicodeScalars.contains($0) }, "\(text)")
            #expect(inner.split { $0 != "\"" }.allSatisfy { $0.count % 2 == 0 }, "\(text)")
            for part in inner.split(separator: ";") {
                #expect(!"=+-@＝".unicodeScalars.contains(part.first { $0 != " " && $0 != "\"" } ?? "a"), "\(text)")
            }
        }
        #expect(InstanceExport.cell("user-7@example.com") == #""user-7@example.com""#)
    }
}
