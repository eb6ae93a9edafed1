import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct UsageLimitTests {
    @Test(arguments: Engine.allCases, Platform.allCases)
    func replicasShareTheRequestCountAndItsFindingEndsWithTheHour(engine: Engine, platform: Platform) async throws {
        let first = try await Harness.withAndroid(on: engine)
        try await first.setPolicy("{ thresholds: { requests_per_hour: 4 } }")
        let second = try await Harness.withAndroid(on: engine, over: first)
        let install = try await first.install(on: platform)
        for replica in [first, second] {
            for level in [Guard.Level.token, .assertion] { try await replica.use(install, at: level) }
            try await replica.settle()
        }
        #expect(try await first.use(install) == "valid")
        try await first.settle()
        #expect(try await Harness.withAndroid(on: engine, over: first).use(install) == "valid request_rate")

        try await first.setPolicy("{ thresholds: { requests_per_hour: 4 }, outcomes: { request_rate: 'deny' } }")
        #expect(try await first.use(install) == "risk_denied")
        first.clock.advance(3600)
        #expect(try await first.renew(install) == "granted")
        #expect(try await first.use(install) == "valid")
    }

    @Test(arguments: Engine.allCases)
    func aNetworkIsASlash24OrASlash48AndOnlyAdmittedRequestsCount(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        try await harness.setPolicy("{ thresholds: { networks_per_hour: 2 } }")
        let install = try await harness.install()
        let proof = try harness.evidence(at: .proof, by: install)
        #expect(await harness.use(proof, at: .proof, from: "203.0.113.1") == "valid")
        for host in 1...5 { #expect(await harness.use(proof, at: .proof, from: "198.18.\(host).1") == "replayed") }
        for address in ["203.0.113.200", "::ffff:203.0.113.9", "2001:db8:1:2::1", "2001:db8:1:ffff::9", nil] {
            try await harness.use(install, from: address)
        }
        try await harness.settle()
        #expect(try await harness.show(install).requestsThisHour == 6)
        #expect(try await harness.use(install, from: "2001:db8:2::1") == "valid")
        try await harness.settle()
        #expect(try await harness.use(install) == "valid many_networks")
    }

    @Test func aCachedRowLearnsThatAnotherReplicaCountedPastALimit() async throws {
        let first = try await Replica()
        let second = try await Replica(beside: first)
        try await first.harness.setPolicy(
            "{ thresholds: { requests_per_hour: 2 }, guards: { token: { quota: { requests: 5, seconds: 60 } } } }")
        let token = try await first.enrol().token
        for replica in [first, second] { try await replica.follow() }
        #expect(await second.check(token) == "valid")
        for _ in 0..<3 { _ = await first.check(token) }
        try await first.harness.settle()
        try await second.follow()
        #expect(await second.check(token) == "valid request_rate")
        await second.expect("valid request_rate", for: token, calls: 0)
        try await second.harness.settle()
        try await first.follow()
        #expect(await first.check(token) == "rate_limited")
    }

    @Test func aCachedRowLearnsThatAnotherReplicaUsedMostOfAQuota() async throws {
        let first = try await Replica()
        let second = try await Replica(beside: first)
        try await first.harness.setPolicy("{ guards: { token: { quota: { requests: 10, seconds: 600 } } } }")
        let token = try await first.enrol().token
        for replica in [first, second] { try await replica.follow() }
        #expect(await second.check(token) == "valid")
        for _ in 0..<8 { _ = await first.check(token) }
        for replica in [second, first] { try await replica.harness.settle() }
        try await second.follow()
        #expect(await [second.check(token), second.check(token)] == ["valid", "rate_limited"])
    }

    @Test func requestsAtTheEndOfAQuotasPeriodAreNotChargedToTheNext() async throws {
        let harness = try await Harness.withAndroid()
        try await harness.setPolicy("{ guards: { token: { quota: { requests: 3, seconds: 6 } } } }")
        let install = try await harness.install()
        for wait in [0.0, 5, 0, 1] {
            harness.clock.advance(wait)
            #expect(try await harness.use(install) == "valid")
        }
        try await harness.settle()
        for expected in ["valid", "valid", "rate_limited"] { #expect(try await harness.use(install) == expected) }
    }

    @Test(arguments: Engine.allCases, Guard.Level.allCases)
    func aQuotaCountsOnlyAdmittedRequestsAndSurvivesARestart(engine: Engine, level: Guard.Level) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        try await harness.setPolicy("{ guards: { \(level.rawValue): { quota: { requests: 2, seconds: 600 } } } }")
        for platform in Platform.allCases {
            let install = try await harness.install(on: platform)
            let evidence = try harness.evidence(at: level, by: install)
            #expect(await harness.use(evidence, at: level) == "valid")
            if level != .token { #expect(await harness.use(evidence, at: level) == "replayed") }
            try await harness.settle()
            #expect(try await harness.use(install, at: level) == "valid")
            harness.clock.advance(100)
            let refusal = try await harness.ask(level.rawValue, harness.evidence(at: level, by: install)).problem
            #expect(refusal?.code == .rateLimited && refusal?.retryAfter == 500)
            try await harness.settle()
            #expect(try await Harness.withAndroid(on: engine, over: harness).use(install, at: level) == "rate_limited")
            harness.clock.advance(500)
            #expect(try await harness.use(install, at: level) == "valid")
        }
    }

    @Test(arguments: Engine.allCases, [Guard.Level.proof, .assertion])
    func aQuotaOnSignedRequestsIsExactAcrossReplicasAndSpendsWhatItRefuses(engine: Engine, level: Guard.Level)
        async throws
    {
        let first = try await Harness.withAndroid(on: engine)
        try await first.setPolicy("{ guards: { \(level.rawValue): { quota: { requests: 5, seconds: 10 } } } }")
        let replicas = try await [first, Harness.withAndroid(on: engine, over: first)]
        let install = try await first.install()
        let all = try (0..<16).map { _ in try first.evidence(at: level, by: install) }
        let outcomes = await withTaskGroup(of: String.self) { group in
            for (index, evidence) in all.enumerated() {
                group.addTask { await replicas[index % 2].use(evidence, at: level) }
            }
            return await group.reduce(into: []) { $0.append($1) }
        }
        #expect(outcomes.sorted() == Array(repeating: "rate_limited", count: 11) + Array(repeating: "valid", count: 5))
        first.clock.advance(10)
        for evidence in all { #expect(await first.use(evidence, at: level) == "replayed") }
    }

    @Test(arguments: Guard.Level.allCases, Platform.allCases)
    func aNewInstallWaitsForTheMinimumAgeAndSpendsNoQuota(level: Guard.Level, platform: Platform) async throws {
        let harness = try await Harness.withAndroid()
        try await harness.setPolicy(
            "{ guards: { \(level.rawValue): { minimum_install_age: 600, quota: { requests: 1, seconds: 9000 } } } }")
        let install = try await harness.install(on: platform)
        harness.clock.advance(599)
        #expect(try await harness.use(install, at: level) == "too_new")
        harness.clock.advance(1)
        #expect(
            try await harness.ask(level.rawValue, harness.evidence(at: level, by: install)).result.get().installAge
                == 600)
    }

    @Test(arguments: Engine.allCases)
    func onlyInstancesThatABackendVouchedForCountTowardAnAccount(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        try await harness.setPolicy("{ thresholds: { instances_per_account: 2 } }")
        let (own, other) = try await (harness.install(), harness.install(on: .android))
        try await harness.use(own, at: .proof, as: "victim")
        try await harness.use(other, at: .assertion, as: "victim")
        let claimed = try await harness.install(claiming: "victim")
        #expect(try await harness.use(claimed, as: "victim") == "valid")
        #expect(try await [harness.show(own), harness.show(claimed)].map(\.accountSource) == [.backend, .app])

        #expect(try await harness.use(claimed, at: .proof, as: "victim") == "valid many_instances")
        #expect(try await harness.use(own) == "valid many_instances")
        _ = try await harness.admin.instances.untie(instanceNamed: claimed.id)
        #expect(try await harness.use(own) == "valid")
    }

    @Test(arguments: Engine.allCases)
    func oneInstanceCannotFillTheDatabase(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        let install = try await harness.install()
        for batch in 0..<3 {
            for host in 0..<200 { try await harness.use(install, from: "10.\(batch).\(host).1") }
            for _ in 0..<10 {
                harness.clock.advance(1)
                _ = try await harness.renew(install)
            }
            try await harness.settle()
        }
        let rows = try await harness.store.activity(after: Data(), limit: 1000).map(\.count)
        #expect(rows.count == Usage.networkLimit + 2)
        #expect(rows.filter { $0.guardName == "token" }.reduce(0) { $0 + $1.requests } == 600)
        let timeline = try await harness.admin.history.timeline(
            ofInstanceNamed: install.id, before: .distantFuture, limit: 100)
        #expect(timeline.entries.count { $0.event != "finding" } == 20)

        harness.clock.advance(31 * 86_400)
        for _ in 0..<3 {
            _ = try await harness.store.advanceSharedTime(now: harness.clock.now, estimate: harness.clock.now)
        }
        try await harness.sweep()
        #expect(try await harness.store.activity(after: Data(), limit: 1).isEmpty)
        #expect(try await harness.store.timeline(of: install.app.instanceID, before: .distantFuture, limit: 1).isEmpty)
    }

    @Test func withNoActivityDaysLimitsStillHoldAndNoNetworkOutlivesItsHour() async throws {
        let harness = try await Harness { $0.activityDays = 0 }
        try await harness.setPolicy("{ thresholds: { networks_per_hour: 1 } }")
        let install = try await harness.install()
        for address in ["10.0.0.1", "10.0.1.1"] { try await harness.use(install, from: address) }
        try await harness.settle()
        #expect(try await harness.use(install) == "valid many_networks")
        #expect(try await harness.store.activity(after: Data(), limit: 1).isEmpty)
        try await harness.settle()
        harness.clock.advance(3600)
        try await harness.settle()
        #expect(try await harness.store.instance(install.app.instanceID)?.state.usage == Usage())
    }

    @Test(arguments: Engine.allCases)
    func aPreviewNamesWhomEachLimitWouldHaveHit(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        let (light, heavy) = try await (harness.install(), harness.install(on: .android))
        for host in 0..<4 { try await harness.use(heavy, from: "10.0.\(host).1") }
        try await harness.use(light)
        try await harness.settle()
        let policy =
            "{ thresholds: { requests_per_hour: 3, networks_per_hour: 4 }, guards: { token: { quota: { requests: 1, seconds: 86400 } } } }"
        let limits = try #require(await harness.admin.policy.preview(policy: policy.bytes, activeDays: 30).limits)
        #expect(limits.instances == 2)
        #expect(limits.hits.map(\.rule) == ["guards.token.quota", "thresholds.requests_per_hour"])
        #expect(limits.hits.allSatisfy { $0.examples == [heavy.app.instanceID.keyHash] })

        let burst = "{ guards: { token: { quota: { requests: 3, seconds: 60 }, minimum_install_age: 600 } } }"
        let hits = try #require(await harness.admin.policy.preview(policy: burst.bytes, activeDays: 30).limits).hits
        #expect(
            hits.map { "\($0.rule) \($0.instances) \($0.atMost)" } == [
                "guards.token.minimum_install_age 2 2", "guards.token.quota 0 1",
            ])
    }

    @Test(arguments: [
        ("{ guards: { token: { quota: { requests: 5 } } } }", "needs requests and seconds"),
        ("{ guards: { token: { quota: { requests: 0, seconds: 1 } } } }", "guards.token.quota.requests must be"),
        ("{ thresholds: { networks_per_hour: 256 } }", "from 1 to 255"),
        ("{ require_certified_os: 'yes' }", "true or false"),
    ])
    func aBadLimitIsRefusedWithItsPlace(source: String, cause: String) {
        let problem = #expect(throws: Problem.self) { try Policy(parsing: source.bytes) }
        #expect(problem?.code == .malformed && problem?.detail.contains(cause) == true)
    }
}
