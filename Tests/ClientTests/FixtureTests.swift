import Foundation
import HallmarkSimulation
import HallmarkTestSupport
import HallmarkTesting
import Testing

@testable import HallmarkClient

/// Every later release must read these fixtures. Never edit them.
struct FixtureTests {
    let rig: Rig

    init() async throws { rig = try await Rig() }

    private func install(_ fixture: String) throws {
        let file = try Data(contentsOf: projectFolder.appendingPathComponent("Tests/Fixtures/\(fixture)"))
        let saved = try JSON.decode([String: [String: String]].self, from: file, name: "The fixture")
        for (name, storage) in ["keychain": rig.phone.device.keychain, "files": rig.phone.device.files] {
            storage.values.withLock { $0 = (saved[name] ?? [:]).mapValues(\.bytes) }
        }
    }

    /// Loads a value from `storage`, and returns the bytes that this release saves for it.
    private func resave<Value: Codable & Equatable & Sendable>(
        _ name: String, in storage: MemoryStorage, initial: Value
    ) throws -> String? {
        let events = EventLog(clock: rig.phone.launch().options.clock)
        let value = try Saved(name: name, storage: storage, locks: storage, events: events, initial: initial).load()
        let copy = Phone(in: rig.world).device.files
        try Saved(name: name, storage: copy, locks: copy, events: events, initial: initial).update { $0 = value }
        return copy.read(name)?.text
    }

    @Test func keysTokenBudgetAndBackoffAreRead() async throws {
        try install("sdk-1.json")
        rig.advanceClock(3660)
        let app = rig.phone.launch()
        #expect(try await app.hallmark.token().expiresIn == 3540 && rig.count(.challenge) == 0)
        let reports = await app.hallmark.diagnosticReport() + app.hallmark.account("b").diagnosticReport()
        let kept = [
            "key hash: a3fabe1aae20e7b3", "key budget: 1 of 7 used", "rollout bucket: 31.8",
            "new key: 6abd29702e38ab17, attested",
            "1 in a row; register: unavailable",
        ]
        #expect(kept.allSatisfy(reports.contains), "\(reports)")
    }

    /// The default account's key has failed twice with `unknownSystemFailure`, and is in a backoff.
    @Test func savedSystemFailuresStillCount() async throws {
        try install("sdk-1-failures.json")
        rig.inject(.fail(PlatformError.unknownSystemFailure), at: .assert, times: 2)
        rig.advanceClock(3610)
        #expect(try await rig.failure().appleCode == 0)
        #expect(rig.count(.assert) == 0)
        rig.advanceClock(290)
        try await rig.instance()
        #expect(rig.count(.generateKey) == 1)
    }

    /// Account b was told to reattest after 900 seconds. The app update ends only its backoff.
    @Test func aSavedReattestDelayStillHolds() async throws {
        try install("sdk-1-failures.json")
        rig.inject(.fail(Refusal(code: .unknownInstance, action: .reattest)), at: .assert, times: 2)
        let updated = rig.phone.launch { $0.app.build = "2" }
        rig.advanceClock(3600 + 800)
        #expect(try await rig.failure(updated.hallmark.account("b")).serviceCode == .unknownInstance)
        #expect(rig.count(.generateKey) == 0)
        rig.advanceClock(100)
        try await rig.instance(updated.hallmark.account("b"))
        #expect(rig.count(.generateKey) == 1)
    }

    /// A renamed or dropped key changes the bytes, even if its property is optional.
    @Test(arguments: [("sdk-1.json", 5), ("sdk-1-failures.json", 6), ("sdk-1-servers.json", 1)])
    func everyValueIsSavedAgainWithTheSameBytes(fixture: String, valueCount: Int) throws {
        try install(fixture)
        var checked = 0
        for storage in [rig.phone.device.keychain, rig.phone.device.files] {
            for (name, bytes) in storage.values.withLock({ $0 }) {
                let resaved =
                    switch name.prefix(while: { $0 != "-" }) {
                    case "key": try resave(name, in: storage, initial: KeyRecord())
                    case "servers": try resave(name, in: storage, initial: [String: ServerKeys.Entry]())
                    case "install": try resave(name, in: storage, initial: InstallState())
                    case "wait": try resave(name, in: storage, initial: Backoff?.none)
                    default: try resave(name, in: storage, initial: ConfigurationCache.Entry?.none)
                    }
                #expect(resaved == bytes.text, "\(name)")
                checked += 1
            }
        }
        #expect(checked == valueCount)
    }
}
