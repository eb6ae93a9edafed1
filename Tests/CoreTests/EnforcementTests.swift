import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkHTTP
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct EnforcementTests {
    typealias Rule = Enforcement.Rule

    private struct Buckets: Decodable {
        let instances: [String: Int]
        let addresses: [String: Int]
        let notAddresses: [String]

        private enum CodingKeys: String, CodingKey {
            case instances, addresses
            case notAddresses = "not_addresses"
        }
    }

    private static let codes: [ErrorCode] = [.tokenMissing, .tokenInvalid, .replayed]

    private func randomRule(_ random: inout SeededRandom) -> Rule {
        let lists: [[ErrorCode]?] = [nil, [.tokenMissing], [.replayed], [.replayed, .tokenMissing]]
        let modes: [Guard.Mode] = [.enforce, .enforce, .observe]
        let percents = [0, 1, 10, 37, 99, 100]
        return Rule(mode: random.pick(modes), percent: random.pick(percents), codes: random.pick(lists))
    }

    private func enforced(by rule: Rule) -> Set<String> {
        var all: Set<String> = []
        for code in Self.codes {
            for bucket in 0..<100 where rule.enforces(code, inBucket: bucket) { all.insert("\(code) \(bucket)") }
            if rule.enforces(code, inBucket: nil) { all.insert("\(code)") }
        }
        return all
    }

    private func check(_ evidence: Evidence, at harness: Harness, from address: String? = nil) async -> Enforcement {
        var source = RequestSource()
        source.subscriber = address.flatMap { IPAddress($0) }?.subscriberBytes
        let request = GuardRequest(evidence: evidence, request: { throw Problem.internalFault })
        return await harness.service.guards.check(request, atGuard: "token", from: source)
    }

    /// Python's `hashlib` and `ipaddress` gave these values.
    @Test func bucketsHaveThePinnedValues() throws {
        let file = projectFolder.appendingPathComponent("vectors/buckets.json")
        let pinned = try JSONDecoder().decode(Buckets.self, from: Data(contentsOf: file))
        for (hex, bucket) in pinned.instances {
            let id = try #require(InstanceID(hex: hex))
            #expect(SenderBucket.of(id.bytes) == bucket, "\(hex)")
        }
        for (text, bucket) in pinned.addresses {
            let address = try #require(IPAddress(text))
            #expect(SenderBucket.of(address.subscriberBytes) == bucket, "\(text)")
        }
        for text in pinned.notAddresses { #expect(IPAddress(text) == nil, "\(text)") }
    }

    @Test func rulesEnforceWhatTheVectorsSay() throws {
        struct Case: Decodable {
            let rule: Rule
            let code: ErrorCode
            let bucket: Int?
            let enforced: Bool
        }
        let file = projectFolder.appendingPathComponent("vectors/enforcement.json")
        let cases = try JSONDecoder().decode([Case].self, from: Data(contentsOf: file))
        #expect(!cases.isEmpty)
        for item in cases { #expect(item.rule.enforces(item.code, inBucket: item.bucket) == item.enforced, "\(item)") }
    }

    @Test func neighbouringAddressesSpreadEvenly() {
        var counts = [Int](repeating: 0, count: 100)
        for host in 0..<20_000 {
            let address: [UInt8] = [10, 0, UInt8(host / 256), UInt8(host % 256)]
            counts[SenderBucket.of(address)] += 1
        }
        #expect(counts.allSatisfy { (140...260).contains($0) })
    }

    @Test func everyStepOnlyAddsRefusalsAndTheLastEnforcesAll() {
        var random = SeededRandom(seed: 14)
        for _ in 0..<40 {
            var rule = randomRule(&random)
            while let next = rule.nextStep {
                #expect(enforced(by: next).isStrictSuperset(of: enforced(by: rule)), "\(rule)")
                rule = next
            }
            #expect(rule == Rule.full)
        }
    }

    @Test func aRuleEnforcesMoreExactlyWhenItAddsARefusal() {
        var random = SeededRandom(seed: 15)
        for _ in 0..<200 {
            let one = randomRule(&random)
            let other = randomRule(&random)
            let addsOne = !enforced(by: one).isSubset(of: enforced(by: other))
            #expect(one.enforcesMore(than: other) == addsOne, "\(one) \(other)")
        }
    }

    @Test func theDefaultModeHoldsUntilPolicyNamesAMode() async throws {
        let harness = try await Harness { $0.guards["token"]?.defaultMode = .observe }
        #expect(await check(Evidence(), at: harness).refusal == nil)
        try await harness.setPolicy("{ guards: { token: { mode: 'enforce' } } }")
        #expect(await check(Evidence(), at: harness).refusal?.code == .tokenMissing)
        for policy in ["{}", "{ guards: { token: {} } }", "{ guards: { token: { enforce_percent: 100 } } }"] {
            try await harness.setPolicy(policy)
            #expect(await check(Evidence(), at: harness).refusal == nil, "\(policy)")
        }
    }

    @Test func anAuthenticatedSenderIsPickedByItsInstanceAtAnyAddress() async throws {
        let harness = try await Harness()
        var app = newApp()
        let evidence = Evidence(token: try await harness.token(for: &app))
        let bucket = SenderBucket.of(app.instanceID.bytes)
        harness.clock.advance(3600)
        for percent in [bucket, bucket + 1] {
            try await harness.setPolicy("{ guards: { token: { enforce_percent: \(percent) } } }")
            let expected: ErrorCode? = percent > bucket ? .tokenExpired : nil
            let addresses: [String?] = ["203.0.113.76", "203.0.113.15", nil]
            for address in addresses {
                #expect(await check(evidence, at: harness, from: address).refusal?.code == expected)
            }
        }
    }

    @Test func onlyTheListedCodesAreEnforced() async throws {
        let harness = try await Harness()
        try await harness.setPolicy("{ guards: { token: { enforce_only: ['token_invalid'] } } }")
        #expect(await check(Evidence(), at: harness).refusal == nil)
        #expect(await check(Evidence(token: "forged"), at: harness).refusal?.code == .tokenInvalid)
    }

    @Test(arguments: ["mode: 'observe'", "enforce_percent: 0", "enforce_only: 'replayed'"])
    func aBanIsEnforcedUnderEveryRuleEvenOnAnExpiredToken(rule: String) async throws {
        let harness = try await Harness()
        var app = newApp()
        let evidence = Evidence(token: try await harness.token(for: &app))
        try await harness.setPolicy("{ guards: { token: { \(rule) } } }")
        harness.clock.advance(3600)
        #expect(await check(evidence, at: harness).refusal == nil)
        _ = try await harness.admin.instances.revoke(instanceNamed: app.instanceID.hex)
        #expect(await check(evidence, at: harness).refusal?.code == .revoked)
    }

    @Test(arguments: [
        ("enforce_percent: 101", "from 0 to 100"), ("enforce_percent: 0.5", "whole number"),
        ("enforce_percent: '10'", "no quotes"), ("enforce_only: []", "is empty"),
        ("enforce_only: ['token_invalud']", "token_invalid"), ("enforce_only: [7]", "enforce_only[0]"),
    ])
    func aFaultyRuleIsRefused(rule: String, advice: String) async {
        let refusal = await problem { try Policy(parsing: "{ guards: { token: { \(rule) } } }".bytes) }
        #expect(refusal?.code == .malformed)
        #expect(refusal?.detail.contains(advice) == true)
    }

    @Test(arguments: [
        ("", false), ("mode: 'enforce'", true), ("mode: 'enforce', enforce_percent: 1", true),
        ("mode: 'enforce', enforce_percent: 0", false), ("mode: 'enforce', enforce_only: 'token_invalid'", false),
        ("mode: 'enforce', enforce_only: 'token_missing'", true),
    ])
    func turningTheSDKOffLocksOutOnlyIfMissingEvidenceIsEnforced(rule: String, locksOut: Bool) throws {
        var rules = ServiceRules()
        rules.apps = [AppleApp(id: appID)]
        rules.guards["token"]?.defaultMode = .observe
        let policy = try Policy(parsing: "{ config: { enabled: false }, guards: { token: { \(rule) } } }".bytes)
        #expect((policy.lockOut(in: rules.policyScope) != nil) == locksOut)
    }

    @Test func thePreviewTellsEnforcingMoreFromEnforcingLess() async throws {
        let harness = try await Harness { $0.guards["token"]?.defaultMode = .observe }
        func preview(_ rule: String) async throws -> Preview {
            try await harness.admin.policy.preview(policy: "{ guards: { token: { \(rule) } } }".bytes, activeDays: 30)
        }
        #expect(try await preview("enforce_percent: 10").modeChanges.isEmpty)
        try await harness.setPolicy("{ guards: { token: { mode: 'enforce', enforce_percent: 10 } } }")
        let raised = try await preview("mode: 'enforce', enforce_percent: 50")
        #expect(raised.modeChanges == ["token": "enforce"])
        #expect(raised.degreeChanges == ["token": Rule(mode: .enforce, percent: 50)])
        let lowered = try await preview("mode: 'enforce', enforce_percent: 5")
        #expect(lowered.modeChanges.isEmpty)
        #expect(lowered.degreeChanges == ["token": Rule(mode: .enforce, percent: 5)])
        #expect(try await preview("").modeChanges == ["token": "observe"])
        #expect(try await preview("mode: 'enforce', enforce_percent: 10").degreeChanges == nil)
    }

    @Test func theInstanceRecordsThatItWasRateLimited() async throws {
        let harness = try await Harness { rules in
            rules.requestsPerInstance = 1
            rules.guards["pay"] = Guard(.assertion)
        }
        var app = try await harness.enrolled()
        var outcomes: Set<String> = []
        for _ in 0..<40 {
            let evidence = Evidence(assertion: try app.assertion(for: order, challenge: harness.challenge()))
            outcomes.insert(await harness.ask("pay", evidence).outcome)
        }
        #expect(outcomes.contains("rate_limited"))
        let refusal = try await harness.show(app).lastRefusal
        #expect(refusal?.code == .rateLimited)
        #expect(refusal?.place == "guard pay")
    }
}
