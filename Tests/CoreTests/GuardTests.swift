import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkTesting
import Testing

struct GuardTests {
    let harness: Harness

    init() async throws { harness = try await Harness.guarded() }

    @Test(arguments: [Guard.Level.proof, .assertion])
    func ofCopiesSentToTwoReplicasAtOnceOnePasses(level: Guard.Level) async throws {
        var app = newApp(withAuthKey: true)
        let replicas = [harness, try await Harness.guarded(over: harness)]
        let evidence = try await harness.evidence(at: level, by: &app)
        let decisions = await withTaskGroup(of: Decision<Verdict>.self) { group in
            for copy in 0..<20 { group.addTask { await replicas[copy % 2].ask(level.rawValue, evidence) } }
            return await group.reduce(into: []) { $0.append($1) }
        }
        #expect(decisions.count { $0.problem == nil } == 1)
        for decision in decisions where decision.problem != nil { decision.refused("replayed", .stop) }
    }

    @Test func aProofStaysSpentThroughSweepsAndAClockThatIsSetBack() async throws {
        var app = newApp(withAuthKey: true)
        let evidence = try await harness.evidence(at: .proof, by: &app)
        #expect(await harness.ask("proof", evidence).problem == nil)
        harness.clock.advance(3000)
        await harness.ask("proof", evidence).refused("proof_expired", .renew)
        try await harness.sweep()
        harness.clock.jump(by: -3000)
        await harness.ask("proof", evidence).refused("replayed", .stop)
    }

    @Test func aProofsIDIsSpentForItsOwnInstanceOnly() async throws {
        var apps = [newApp(withAuthKey: true), newApp(withAuthKey: true)]
        for (index, outcome) in [(0, "granted"), (1, "granted"), (0, "replayed")] {
            harness.clock.advance(5)
            let token = try await harness.token(for: &apps[index])
            let proof = try order.proof(
                by: #require(apps[index].authKey), token: token, at: harness.clock.now, id: "same")
            #expect(await harness.ask("proof", Evidence(token: token, proof: proof)).outcome == outcome)
        }
    }

    @Test(arguments: [Guard.Level.proof, .assertion])
    func aCopyAimedAtAnotherRequestDoesNotUseUpTheOriginal(level: Guard.Level) async throws {
        var (app, other) = (newApp(withAuthKey: true), order)
        other.url += "&secret=hunter2"
        let evidence = try await harness.evidence(at: level, by: &app)
        let refusal = await harness.ask(level.rawValue, evidence, for: other)
        refusal.refused("request_mismatch", .stop, saying: "another query")
        #expect(refusal.problem?.detail.contains("hunter2") == false)
        #expect(try await harness.ask(level.rawValue, evidence).result.get().bodyHash == sha256(order.body))
    }

    @Test func tokensAndChallengesRunOut() async throws {
        var app = newApp()
        let (token, assertion) = try await (
            harness.evidence(at: .token, by: &app), harness.evidence(at: .assertion, by: &app)
        )
        harness.clock.advance(301)
        await harness.ask("assertion", assertion).refused("challenge_expired", .retry)
        harness.clock.advance(3298)
        #expect(await harness.ask("token", token).problem == nil)
        harness.clock.advance(1)
        await harness.ask("token", token).refused("token_expired", .renew)
    }

    @Test(arguments: Guard.Level.allCases)
    func anotherReplicaObeysARevocationAtOnceAndAPolicyWithinASecond(level: Guard.Level) async throws {
        let replica = try await Harness.guarded(over: harness)
        var (revoked, old) = (newApp(withAuthKey: true), newApp(withAuthKey: true))
        let evidence = try await (harness.evidence(at: level, by: &revoked), harness.evidence(at: level, by: &old))
        _ = try await harness.admin.instances.revoke(instanceNamed: revoked.instanceID.hex)
        await replica.ask(level.rawValue, evidence.0).refused("revoked", .stop)
        try await harness.setPolicy("{ minimum_app_version: '2' }")
        harness.clock.advance(1)
        await replica.ask(level.rawValue, evidence.1).refused("update_required", .stop, saying: "2.0 or later")
    }

    @Test(arguments: Guard.Level.allCases)
    func aDeletedInstanceIsRefusedAndStaysRevoked(level: Guard.Level) async throws {
        var app = newApp(withAuthKey: true)
        let evidence = try await harness.evidence(at: level, by: &app)
        _ = try await harness.admin.instances.delete(instanceNamed: app.instanceID.hex)
        await harness.ask(level.rawValue, evidence).refused("unknown_instance", .renew)
        _ = try await harness.admin.instances.revoke(instanceNamed: app.instanceID.keyHash)
        await harness.ask(level.rawValue, evidence).refused("revoked", .stop)
        try await harness.renew(&app).refused("revoked", .stop)
        try await harness.submit(assertionBy: &app).refused("revoked", .stop)
    }

    @Test func aTombstoneOutlivesEveryAttestationAndARevokedOneStays() async throws {
        let (plain, banned) = try await (harness.enrolled(), harness.enrolled(newApp()))
        _ = try await harness.admin.instances.revoke(instanceNamed: banned.instanceID.hex)
        for app in [plain, banned] { _ = try await harness.admin.instances.delete(instanceNamed: app.instanceID.hex) }
        harness.clock.advance(86_401)
        try await harness.sweep()
        #expect(try await harness.show(plain).status == .deleted)
        harness.clock.advance(3600)
        try await harness.sweep()
        #expect(await problem { try await harness.show(plain) }?.code == .notFound)
        try await harness.submit(attestationOf: banned).refused("revoked", .stop)
    }

    @Test(arguments: [Guard.Level.proof, .assertion])
    func ofTwoAccountsThatRaceOneGetsTheKeyUntilItIsUntied(level: Guard.Level) async throws {
        var app = newApp(withAuthKey: true)
        let evidence = try await (harness.evidence(at: level, by: &app), harness.evidence(at: level, by: &app))
        // They look alike, and Swift takes them for equal.
        async let first = harness.ask(level.rawValue, evidence.0, account: "caf\u{E9}")
        async let second = harness.ask(level.rawValue, evidence.1, account: "cafe\u{301}")
        #expect(await [first.outcome, second.outcome].sorted() == ["account_mismatch", "granted"])
        #expect(try await harness.admin.instances.untie(instanceNamed: app.instanceID.keyHash).account == nil)
        #expect(
            try await harness.ask(level.rawValue, harness.evidence(at: level, by: &app), account: "new").problem == nil)
        #expect(
            try await harness.admin.finder.search(InstanceSearch(account: "new"), limit: 5).instances.map(\.id) == [
                app.instanceID.hex
            ])
    }

    @Test func aKnownKeysAttestationTiesNobody() async throws {
        var app = newApp()
        #expect(try await harness.submit(attestationOf: app).result.get().created == true)
        #expect(try await harness.submit(attestationOf: app, account: "thief").result.get().created == false)
        #expect(try await harness.submit(assertionBy: &app, account: "owner").result.get().counter == 1)
        try await harness.submit(attestationOf: app, account: "thief").refused("account_mismatch", .stop)
    }

    @Test func aKeyFromABackendsOwnProtocolCanMoveToOursWithItsCounter() async throws {
        var app = newApp()
        _ = try await harness.submit(attestationOf: app).result.get()
        _ = try await harness.submit(assertionBy: &app).result.get()
        try await harness.renew(&app, counter: 1).refused("replayed", .retry)
        #expect(try await harness.renew(&app).granted().flags == [])
    }

    @Test func theCertificatesOSIsJudgedOnlyWhileItIsCurrent() async throws {
        var (early, late, mac) = (newApp(os: "17.5"), newApp(os: "17.5"), newApp(os: "17.5"))
        mac.phone.isMac = true
        _ = try await harness.submit(attestationOf: early).result.get()
        try await harness.setPolicy("{ minimum_os_version: { iOS: '18.0' } }")
        try await harness.submit(attestationOf: late).refused("update_required", .stop)
        try await harness.submit(assertionBy: &late).refused("unknown_instance", .reattest)
        #expect(try await harness.submit(assertionBy: &early).problem == nil)
        #expect(try await harness.submit(attestationOf: mac).problem == nil)
    }

    @Test func aDevelopmentBuildOnAProductionKeyIsOfThatKind() async throws {
        var app = try await harness.enrolled()
        app.phone.category = .development
        let evidence = try Evidence(assertion: app.assertion(for: order, challenge: harness.challenge()))
        await harness.ask("assertion", evidence).refused("method_not_accepted", .stop)
        #expect(try await harness.ask("lenient_assertion", evidence).result.get().kind == .development)
    }

    @Test func onlyARefusalOfTheKeysHolderIsKeptForSupport() async throws {
        var app = try await harness.enrolled(newApp(environment: .development))
        let forged = try app.assertion(for: order, challenge: harness.challenge(), flaw: .signedByAnotherKey)
        await harness.ask("assertion", Evidence(assertion: forged)).refused("bad_signature", .renew)
        #expect(try await harness.show(app).lastRefusal == nil)
        try await harness.ask("token", harness.evidence(at: .token, by: &app)).refused("method_not_accepted", .stop)
        let refusal = try await harness.show(app).lastRefusal
        #expect(refusal?.code == .methodNotAccepted && refusal?.place == "guard token")
    }

    @Test func withNoStoreThereIsNoVerdict() async throws {
        var app = newApp()
        let evidence = try await harness.evidence(at: .token, by: &app)
        await harness.store.close()
        await harness.ask("token", evidence).refused("unavailable", .retry)
    }

    @Test(arguments: Guard.Level.allCases)
    func damagedEvidenceNeverPassesOrFaults(level: Guard.Level) async throws {
        var (app, random) = (newApp(withAuthKey: true), SeededRandom(seed: 4))
        let good = try await harness.evidence(at: level, by: &app)
        let part = [.token: \Evidence.token, .proof: \.proof, .assertion: \.assertion][level]!
        func meaning(_ text: String?) -> [Data?] {
            (text ?? "").split(separator: ".", omittingEmptySubsequences: false).map { try? Data(anyBase64: $0) }
        }
        for _ in 0..<400 {
            var damaged = good
            damaged[keyPath: part] = random.mutate(try #require(good[keyPath: part]).bytes).text
            guard meaning(damaged[keyPath: part]) != meaning(good[keyPath: part]) else { continue }
            let problem = try #require(await harness.ask(level.rawValue, damaged).problem)
            #expect(problem.status < 500 && problem.action != .reattest)
        }
    }
}
