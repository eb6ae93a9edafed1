import Foundation
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkCore

struct TokenStatusListTests {
    enum Cause: CaseIterable {
        case revoked, deleted, banned, erased, namesBannedAccount
    }

    @Test(arguments: Engine.allCases, Cause.allCases)
    func anInstancesEntriesAreSetOnEveryReplica(engine: Engine, cause: Cause) async throws {
        let harness = try await Harness.withWallets(on: engine)
        let replica = try await Harness.withWallets(on: engine, over: harness)
        let install = try await harness.install(on: .android)
        let entries = try await [Attested(harness.attest(install)), Attested(replica.attest(install))]
        let bystander = try await Attested(harness.attest(harness.install()))
        #expect(try await !replica.isSet(entries[0]))

        let account = AccountRequest(account: "a", reason: nil)
        if [.banned, .erased].contains(cause) { try await harness.use(install, at: .proof, as: "a") }
        switch cause {
        case .revoked: _ = try await harness.admin.instances.revoke(instanceNamed: install.id)
        case .deleted: _ = try await harness.admin.instances.delete(instanceNamed: install.id)
        case .banned: _ = try await harness.admin.accounts.ban(account)
        case .erased: _ = try await harness.admin.accounts.erase(account)
        case .namesBannedAccount:
            _ = try await harness.admin.accounts.ban(account)
            #expect(try await harness.use(install, at: .proof, as: "a") == "revoked")
        }
        for entry in entries { #expect(try await replica.isSet(entry)) }
        #expect(try await !replica.isSet(bystander))
    }

    @Test(arguments: Engine.allCases)
    func undoingARevocationClearsNoEntry(engine: Engine) async throws {
        let harness = try await Harness.withWallets(on: engine)
        let install = try await harness.install()
        let earlier = try await Attested(harness.attest(install))
        _ = try await harness.admin.instances.revoke(instanceNamed: install.id)
        try await harness.attest(install).refused("revoked", .stop)
        _ = try await harness.admin.instances.unrevoke(instanceNamed: install.id)
        #expect(try await harness.isSet(earlier))

        try await harness.attest(install).refused("token_expired", .renew)
        #expect(try await harness.renew(install) == "granted")
        #expect(try await !harness.isSet(Attested(harness.attest(install))))
    }

    @Test(arguments: Engine.allCases, Platform.allCases)
    func aKeyThatThePolicyListsAsLeakedSetsItsEntriesForGood(engine: Engine, platform: Platform) async throws {
        let harness = try await Harness.withWallets(on: engine)
        var search = harness.service.makeLeakSearch()
        let install = try await harness.install(on: platform)
        let attested = try await Attested(harness.attest(install))
        let bystander = try await Attested(harness.attest(harness.install(on: platform)))
        try await search.runIfNeeded()
        #expect(try await !harness.isSet(attested))

        let leaf = try #require(await harness.show(install).chainKeys?.first)
        try await harness.setPolicy("{ leaked_keys: [{ sha256: '\(leaf)' }] }")
        try await search.runIfNeeded()
        try await harness.attest(install).refused("leaked_key", .stop)
        try await harness.setPolicy("{}")
        #expect(try await harness.isSet(attested))
        #expect(try await !harness.isSet(bystander))
    }

    @Test func aReplicaThatStartsFindsWhatGooglesListHasNamed() async throws {
        let harness = try await Harness.withWallets()
        let install = Install(.android(try await harness.enrolledAndroid { $0.serials = ["f0e1d"] }))
        let attested = try await Attested(harness.attest(install))
        let json = statusListJSON("f0e1d")
        let now = harness.clock.now
        let record = StatusListRecord(source: "a test", digest: sha256(json), entries: 1, updatedAt: now, dueAt: now)
        try await harness.store.replaceStatusList(with: json, as: record, at: now)

        var search = try await Harness.withWallets(over: harness).service.makeLeakSearch()
        try await search.runIfNeeded()
        #expect(try await harness.isSet(attested))
    }

    @Test func aListIsSignedForItsURIAndBuiltOnceIn15Seconds() async throws {
        let harness = try await Harness.withWallets()
        let attested = try await Attested(harness.attest(harness.install()))
        func fetch() async throws -> String {
            try await harness.service.tokenStatusLists.signedList(named: attested.list)
        }
        let first = try await fetch()
        let jws = try JWS(parsing: first.bytes, name: "It")
        #expect(try jws.isSigned(by: PublicKey(point: #require(harness.service.publishedKeys.keys.first?.point))))
        #expect(jws.header.typ == "statuslist+jwt")
        #expect(try JSONValue(parsing: jws.payload)["sub"] == attested.claims["status"]?["status_list"]?["uri"])

        // Each ECDSA signature is different, so an equal text was not signed again.
        harness.clock.advance(14)
        #expect(try await fetch() == first)
        harness.clock.advance(1)
        #expect(try await fetch() != first)
    }

    @Test(arguments: Engine.allCases)
    func aListIsDeletedAfterItsAttestationsExpire(engine: Engine) async throws {
        let harness = try await Harness.withWallets(on: engine)
        let attested = try await Attested(harness.attest(harness.install()))
        harness.clock.advance(3600)
        try await harness.sweep()
        #expect(try await !harness.isSet(attested))

        harness.clock.advance(86_400 + 3600)
        try await harness.sweep()
        #expect(try await harness.store.instancesWithStatusEntries(after: Data(), limit: 9).isEmpty)
        for name in [attested.list, "1", "+1", "a", "99999999999999999999"] {
            let refusal = await #expect(throws: Problem.self) {
                try await harness.service.tokenStatusLists.signedList(named: name)
            }
            #expect(refusal?.code == .notFound)
        }
    }

    @Test func aRestoreStartsAnotherList() async throws {
        let harness = try await Harness.withWallets()
        let install = try await harness.install()
        let earlier = try await Attested(harness.attest(install))
        try await harness.admin.session.declareRestored()
        #expect(try await Attested(harness.attest(install)).list != earlier.list)
        #expect(try await !harness.isSet(earlier))
    }

    @Test func theBitsMatchTheDraftsExample() throws {
        let compressed = try StatusBits.compressed(setting: [0, 3, 4, 5, 7, 8, 9, 13, 15], of: 16)
        #expect(try inflated(compressed) == inflated(Data(anyBase64: "eNrbuRgAAhcBXQ")))
        #expect(throws: StoreError("a status entry is outside its list")) {
            try StatusBits.compressed(setting: [16], of: 16)
        }
    }
}
