import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct UndoAndBanTests {
    private static let account = "fraud-7f3a@example.com"
    private static let named = AccountRequest(account: account, reason: "\(account) sells tokens")

    @Test(arguments: Engine.allCases, Platform.allCases)
    func undoingARevocationRevivesNoTokenOrRequest(engine: Engine, platform: Platform) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        let install = try await harness.install(on: platform)
        let earlier = try Guard.Level.allCases.map { try harness.evidence(at: $0, by: install) }
        _ = try await harness.admin.instances.revoke(instanceNamed: install.id, reason: "a mistake")
        let renewal = try install.app.renewal(service: serviceURL, challenge: harness.challenge())
        #expect(await harness.send(renewal).outcome == "revoked")
        #expect(try await harness.admin.instances.unrevoke(instanceNamed: install.id).status == .allowed)
        harness.clock.advance(1)

        for (level, evidence) in zip(Guard.Level.allCases, earlier) {
            #expect(
                await harness.use(evidence, at: level) == (level == .assertion ? "challenge_expired" : "token_expired"))
        }
        #expect(await harness.send(renewal).outcome == "challenge_expired")
        #expect(try await harness.renew(install) == "granted")
        for level in Guard.Level.allCases { #expect(try await harness.use(install, at: level) == "valid") }

        let entry = try #require(await harness.service.revocations.page(after: nil).revocations.last)
        #expect(!entry.revoked && entry.issuedBefore == harness.clock.now.unixSeconds)
        let timeline = try await harness.admin.history.timeline(
            ofInstanceNamed: install.id, before: .distantFuture, limit: 9)
        #expect(
            timeline.entries.contains {
                $0.event == "revoke instance" && $0.detail == "a mistake" && $0.actor == "tester"
            })
    }

    @Test func anOwnProtocolAssertionThatWasRefusedAsRevokedStaysSpent() async throws {
        let harness = try await Harness.guarded()
        var app = try await harness.enrolled()
        _ = try await harness.admin.instances.revoke(instanceNamed: app.instanceID.hex)
        let first = app
        try await harness.submit(assertionBy: &app).refused("revoked", .stop)
        // Replays must not use up the rate at which counters are spent.
        for _ in 0..<700 {
            var replay = first
            try await harness.submit(assertionBy: &replay).refused("revoked", .stop)
        }
        var copy = app
        try await harness.submit(assertionBy: &app).refused("revoked", .stop)
        _ = try await harness.admin.instances.unrevoke(instanceNamed: app.instanceID.hex)
        try await harness.submit(assertionBy: &copy).refused("replayed", .retry)
        #expect(try await harness.submit(assertionBy: &app).problem == nil)
    }

    @Test(arguments: Engine.allCases, Platform.allCases)
    func aBanOutlivesAReinstallAndLiftingItRestoresOnlyWhatItRevoked(engine: Engine, platform: Platform) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        let (first, separate) = try await (harness.install(on: platform), harness.install(claiming: Self.account))
        try await harness.use(first, at: .assertion, as: Self.account)
        _ = try await harness.admin.instances.revoke(instanceNamed: separate.id)
        #expect(try await harness.admin.accounts.ban(AccountRequest(instance: first.id)).changed == 1)
        #expect(try await harness.use(first) == "revoked")

        let reinstall = try await harness.install(on: platform)
        #expect(try await harness.use(reinstall, as: Self.account) == "revoked")
        #expect(try await harness.use(reinstall) == "valid")
        #expect(try await harness.use(reinstall, at: .proof, as: Self.account) == "revoked")
        #expect(try await harness.use(reinstall) == "revoked")
        #expect(try await harness.service.revocations.page(after: nil).revocations.last?.instanceID == reinstall.id)
        let claiming = try await harness.install(on: platform, claiming: Self.account)
        #expect(try await harness.renew(claiming) == "revoked")
        let early = await problem { try await harness.admin.instances.unrevoke(instanceNamed: first.id) }
        #expect(early?.code == .malformed && early?.detail.contains("Lift that ban first") == true)
        let stranger = try await harness.install(on: platform)
        _ = try await harness.admin.instances.revoke(instanceNamed: stranger.id)
        let bulk = try await harness.admin.instances.unrevoke(
            BulkRequest(instanceIDs: [separate.id, stranger.id], reason: nil))
        #expect(bulk.changed == [stranger.id] && bulk.banned == [separate.id])

        #expect(try await harness.admin.accounts.unban(Self.named).changed == 3)
        harness.clock.advance(1)
        for install in [first, reinstall, claiming] { #expect(try await harness.renew(install) == "granted") }
        #expect(try await harness.renew(separate) == "revoked")
    }

    @Test func anAccountThatOnlyTheAppClaimsCannotBeBannedThroughItsInstance() async throws {
        let harness = try await Harness.withAndroid()
        let framing = try await harness.install(claiming: "victim")
        let refusal = await problem { try await harness.admin.accounts.ban(AccountRequest(instance: framing.id)) }
        #expect(refusal?.code == .malformed && refusal?.detail.contains("Only the app claims") == true)
        #expect(try await harness.admin.accounts.summary(of: "victim").bannedAt == nil)
    }

    @Test func aTokenThatNamesAnAccountFollowsItsBanAndTheUndo() async throws {
        let harness = try await Harness.withAndroid()
        let install = try await harness.install()
        _ = try await harness.admin.accounts.ban(AccountRequest(account: "another"))
        #expect(try await harness.use(install, as: Self.account) == "valid")
        _ = try await harness.admin.accounts.ban(Self.named)
        #expect(try await harness.use(install, as: Self.account) == "revoked")
        _ = try await harness.admin.accounts.unban(Self.named)
        #expect(try await harness.use(install, as: Self.account) == "valid")
    }

    @Test func erasingHidesOnlyWholeWordsOfAReason() async throws {
        let harness = try await Harness.withAndroid()
        let request = AccountRequest(account: "11", reason: "Case 114 of 2026-11-03: 11, (11) and 11's phone. See 11.")
        _ = try await harness.admin.accounts.ban(request)
        let label = try #require(await harness.admin.accounts.erase(request).label)
        let trail = try await harness.admin.session.auditTrail(account: "11", before: .max, limit: 9)
        #expect(
            trail.map { $0.reason?.replacingOccurrences(of: label, with: "X") }
                == Array(repeating: "Case 114 of 2026-11-03: X, (X) and X's phone. See X.", count: 2))
    }

    @Test func aBanOutlivesTheMasterSecret() async throws {
        let next = "another master secret of at least 32 characters"
        let before = try await Harness(newSecret: next)
        _ = try await before.admin.accounts.ban(Self.named)
        _ = try await before.admin.signingKeys.rotateMasterSecret()
        let after = try await Harness(over: before, secret: next)
        #expect(try await after.use(after.install(), as: Self.account) == "revoked")
    }

    @Test(arguments: Engine.allCases)
    func erasingLeavesOnlyAKeyedHashAndKeepsTheBan(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        let (install, bystander) = try await (harness.install(), harness.install())
        try await harness.use(install, at: .assertion, as: Self.account, from: "198.18.7.7")
        try await harness.use(bystander, at: .assertion, as: "bystander-91c2", from: "198.18.8.8")
        try await harness.settle()
        _ = try await harness.admin.instances.revoke(instanceNamed: install.id, reason: Self.named.reason)
        _ = try await harness.admin.accounts.ban(Self.named)
        // This count is still in memory when the account is erased.
        try await harness.use(install, from: "198.18.7.7")
        #expect(try await contents(of: harness, on: engine).contains(Self.account))

        let erased = try await harness.admin.accounts.erase(Self.named)
        try await harness.settle()
        #expect(erased.changed == 1 && erased.instances == 0 && erased.bannedAt != nil && erased.erasedAt != nil)
        let stored = try await contents(of: harness, on: engine)
        #expect(!stored.contains(Self.account) && stored.contains("bystander-91c2"))
        #expect(try await harness.find { $0.network = network(of: "198.18.7.7") }.isEmpty)
        let trail = try await harness.admin.session.auditTrail(account: Self.account, before: .max, limit: 9)
        #expect(trail.map(\.action) == ["erase account", "ban account"])
        #expect(try await harness.use(harness.install(), as: Self.account) == "revoked")
    }

    /// SQLite moves rows between pages as they fill and change, and each move could leave a copy behind.
    @Test func noErasedAccountStaysAnywhereInSQLitesFiles() async throws {
        let harness = try await Harness.withAndroid()
        var random = SeededRandom(seed: 1)
        let names = (0..<3000).map { "account-\($0)-end" }
        let enrolment = try await #require(harness.store.instance(harness.install().app.instanceID)).enrolment
        for batch in stride(from: 0, to: names.count, by: 100) {
            _ = try await harness.store.take(
                names[batch..<batch + 100].map { name in
                    var key = ImportedKey(
                        id: InstanceID(keyID: name.bytes), enrolment: enrolment, counter: 1, time: harness.clock.now)
                    key.account = name
                    return key
                })
        }
        let erased = Set((0..<60).map { _ in random.pick(names) })
        for name in erased { _ = try await harness.admin.accounts.erase(AccountRequest(account: name)) }
        let left = Set(
            try await contents(of: harness, on: .sqlite).matches(of: /account-\d+-end/).map { String($0.output) })
        #expect(left.intersection(erased).sorted() == [])
        #expect(left.count >= names.count - erased.count)
    }

    @Test(arguments: Engine.allCases)
    func aBulkRevocationChangesExactlyItsInstancesAndTheAuditTrailCanBeFiltered(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        let (first, second, spared) = try await (harness.install(), harness.install(on: .android), harness.install())
        let request = BulkRequest(
            instanceIDs: [first.id, second.id, first.id, String(repeating: "0", count: 32)], reason: "one network")
        #expect(try await harness.admin.instances.revoke(request).changed == [first.id, second.id])
        #expect(try await harness.find { $0.status = .revoked } == [first.id, second.id])
        #expect(try await harness.use(spared) == "valid")
        harness.clock.advance(10)
        let desk = harness.service.admin(as: Caller(label: "desk (0123456789abcdef)", role: .investigator))
        #expect(try await desk.instances.unrevoke(request).changed.count == 2)

        func actions(_ adjust: (inout AuditFilter) -> Void) async throws -> [String] {
            var filter = AuditFilter()
            adjust(&filter)
            return try await desk.session.auditTrail(matching: filter, before: .max, limit: 9).map(\.action)
        }
        let (undone, revoked) = (["unrevoke instance", "unrevoke instance"], ["revoke instance", "revoke instance"])
        #expect(
            try await actions { $0.subject = first.app.instanceID.keyHash } == ["unrevoke instance", "revoke instance"])
        for key in ["desk", "0123456789abcdef"] { #expect(try await actions { $0.actor = key } == undone) }
        #expect(try await actions { $0.actor = "des" } == [])
        #expect(try await actions { $0.action = "revoke instance" } == revoked)
        #expect(try await actions { $0.since = harness.clock.now } == undone)
        #expect(try await actions { $0.until = harness.clock.now } == revoked)
    }

    private func contents(of harness: Harness, on engine: Engine) async throws -> String {
        guard engine == .postgresql else {
            return try ["db", "db-wal"].map { String(data: try harness.folder.read($0), encoding: .isoLatin1) ?? "" }
                .joined()
        }
        return try await blocking {
            let server = try PostgresServer.shared.get()
            return try server.run(
                "SELECT replace(database_to_xml(true, false, '')::text, E'\\n', '')",
                in: server.database(harness.folder.path))
        }
    }
}
