import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkTesting
import HallmarkVerifier
import Testing

struct RotationTests {
    let harness: Harness

    init() async throws { harness = try await Harness.guarded() }

    private func signer(of token: String) throws -> String? { try JWS(parsing: token.bytes, name: "It").header.kid }

    @Test func aNewSigningKeyFailsNoRequestOnAnyReplicaOrAtABackendThatCachesKeys() async throws {
        let replica = try await Harness.guarded(over: harness)
        var (app, tokens, signers) = (newApp(), [String](), Set<String?>())
        // Fetched just before the rotation, and kept for as long as it may be.
        var cached = (keys: harness.service.publishedKeys, at: harness.clock.now)
        _ = try await harness.admin.signingKeys.rotateSigningKey(atOnce: false)
        for step in 0..<40 {
            harness.clock.advance(60)
            try await replica.service.health.requireReady()
            if harness.clock.now > cached.at + 300 { cached = (replica.service.publishedKeys, harness.clock.now) }
            tokens.append(try await [harness, replica][step % 2].token(for: &app))
            signers.insert(try signer(of: tokens[step]))
            var backend = try TokenVerifier(keys: cached.keys, appIDs: [appID])
            backend.expectsTestRoot = true
            for token in [tokens[0], tokens[step]] {
                _ = try backend.verifyToken(token, at: harness.clock.now)
                #expect(await [replica, harness][step % 2].ask("token", Evidence(token: token)).problem == nil)
            }
        }
        #expect(signers.count == 2 && harness.service.publishedKeys.keys.count == 2)
        harness.clock.advance(86_400 + 30)
        #expect(try harness.service.publishedKeys.keys.map(\.kid) == [signer(of: tokens[39])])
        await harness.ask("token", Evidence(token: tokens[0])).refused("token_invalid", .renew, saying: "retired")
        #expect(try await harness.admin.signingKeys.rotateSigningKey(atOnce: false).count == 2)
    }

    @Test func aLeakedSigningKeyIsDroppedAtOnce() async throws {
        var app = newApp()
        let old = try await harness.evidence(at: .token, by: &app)
        #expect(await harness.ask("token", old).problem == nil)
        _ = try await harness.admin.signingKeys.rotateSigningKey(atOnce: true)
        await harness.ask("token", old).refused("token_invalid", .renew)
        #expect(try await harness.ask("token", harness.evidence(at: .token, by: &app)).problem == nil)
    }

    @Test func theMasterSecretIsReplacedWithNoFailedRequestAtAnyStage() async throws {
        let new = "another master secret of 32 characters or more"
        var (app, late) = (newApp(), newApp())
        let token = try await harness.evidence(at: .token, by: &app)
        let interrupted = try harness.challenge()
        func crossCheck(_ replicas: [Harness]) async throws {
            harness.clock.advance(1)
            for (issuer, judge) in [(0, 1), (1, 0)] {
                try await replicas[judge].renew(&app, challenge: replicas[issuer].challenge()).granted()
                #expect(await replicas[judge].ask("token", token).problem == nil)
            }
        }
        #expect(
            await problem { try await harness.admin.signingKeys.rotateMasterSecret() }?.detail.contains(
                "HALLMARK_NEW_SECRET")
                == true)
        let both = try await [Harness(over: harness, newSecret: new), Harness(over: harness, newSecret: new)]
        try await crossCheck([harness, both[0]])
        _ = try await both[0].admin.signingKeys.rotateMasterSecret()
        try await both[1].renew(&app, challenge: both[0].challenge()).granted()
        try await crossCheck(both)
        try await both[0].register(&late, challenge: interrupted) { _ in }.granted()
        try await crossCheck([both[0], Harness(over: harness, secret: new)])

        // One that was never given the new secret stops deciding, rather than refuse what the others issue.
        try await harness.renew(&app).refused("unavailable", .retry)
        await #expect(throws: StartError.self) { try await Harness(over: harness) }
    }

    @Test func afterARestoreNoOldRequestPassesThoughItsCounterIsForgotten() async throws {
        var (app, interrupted) = (newApp(withAuthKey: true), newApp())
        let (proof, assertion) = try await (
            harness.evidence(at: .proof, by: &app), harness.evidence(at: .assertion, by: &app)
        )
        let renewal = try app.renewal(service: serviceURL, challenge: harness.challenge())
        let attested = try JSON.decode(
            RegisterRequest.self,
            from: interrupted.registration(service: serviceURL, challenge: harness.challenge(), at: harness.clock.now)
                .body, name: "It")
        try await harness.admin.session.declareRestored()
        await harness.send(renewal).refused("challenge_expired", .retry)
        await harness.ask("assertion", assertion).refused("challenge_expired", .retry)
        await harness.ask("proof", proof).refused("token_expired", .renew)
        for level in Guard.Level.allCases {
            #expect(try await harness.ask(level.rawValue, harness.evidence(at: level, by: &app)).problem == nil)
        }
        try await harness.register(&interrupted) {
            ($0.attestation, $0.attestationData) = (attested.attestation, attested.attestationData)
        }.granted()
    }

    @Test(arguments: [Guard.Level.proof, .assertion])
    func aReplicaThatHasNotHeardOfARestoreAdmitsNoOldRequest(level: Guard.Level) async throws {
        var app = newApp(withAuthKey: true)
        let evidence = try await harness.evidence(at: level, by: &app)
        let other = try await Harness.guarded(over: harness)
        try await harness.admin.session.declareRestored()
        await other.ask(level.rawValue, evidence).refused("unavailable", .retry)
    }

    @Test func everyAttemptAtAnAdminChangeIsReportedWithItsOutcome() async throws {
        let id = try await harness.show(harness.enrolled(newApp())).id
        let admin = harness.admin
        for _ in 0..<2 { _ = try await admin.instances.revoke(instanceNamed: id) }
        await harness.store.close()
        await #expect(throws: StoreError.self) { try await admin.session.declareRestored() }
        let seen = harness.events.all.compactMap { event -> String? in
            guard case .adminChange(let entry, let outcome) = event.payload else { return nil }
            return "\(entry.action) \(entry.subject): \(outcome)"
        }
        #expect(seen.prefix(2) == ["changed", "unchanged"].map { "revoke instance \(id.prefix(16)): \($0)" }[...])
        #expect(seen.count == 3 && seen[2].hasSuffix("unknown"))
    }

    @Test(arguments: [400, 0])
    func anInstanceThatHasLongBeenIdleIsDeletedUnlessThatIsOff(idleDays: Int) async throws {
        let harness = try await Harness { $0.idleDays = idleDays }
        var (idle, active) = try await (harness.enrolled(newApp()), harness.enrolled(newApp()))
        harness.clock.advance(400 * 86_400)
        #expect(try await harness.sweep() == 0)
        try await harness.renew(&active).granted()
        harness.clock.advance(1)
        #expect(try await harness.sweep() == (idleDays == 0 ? 0 : 1))
        #expect(try await harness.renew(&idle).outcome == (idleDays == 0 ? "granted" : "unknown_instance"))
        try await harness.renew(&active).granted()
    }

    @Test(arguments: [Guard.Level.proof, .assertion])
    func onlyAnInstancesAdmittedRequestsCountAgainstItsRate(level: Guard.Level) async throws {
        let harness = try await Harness { ($0.requestsPerInstance, $0.guards["pay"]) = (1, Guard(level)) }
        var app = newApp(withAuthKey: true)
        let overheard = try await harness.evidence(at: level, by: &app)
        for _ in 0..<50 { _ = await harness.ask("pay", overheard) }
        var outcomes: [String] = []
        for _ in 0..<31 { outcomes.append(try await harness.renew(&app).outcome) }
        #expect(outcomes.firstIndex(of: "rate_limited") == 29)
        harness.clock.advance(1)
        try await harness.renew(&app).granted()
    }

    @Test func theLimiterHoldsAFloodersRateAmongAnyNumberOfOthers() {
        let (limiter, now) = (RateLimiter<Int>(perSecond: 1, capacity: 50), harness.clock.now)
        let passed = (1...5000).count { other in
            limiter.take(1, from: other, at: now) && limiter.take(1, from: 0, at: now)
        }
        #expect(passed == 30)
    }

    @Test func aLeakedKeyIsRefusedOnEveryReplicaFromTheMomentOfTheReply() async throws {
        let first = try await Replica()
        let second = try await Replica(beside: first)
        let token = try await first.enrol().token
        #expect(await second.check(token) == "valid")
        _ = try await first.harness.admin.signingKeys.rotateSigningKey(atOnce: true)
        #expect(await second.check(token) == "token_invalid")
    }
}
