import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

/// What the core does around an HSM. `HSMTests` runs the real library, which a process can load with only one token.
struct HSMRotationTests {
    private struct SwitchedHSM: HSM {
        let tokenLabel = "token"
        let wantedKeyLabel: String? = "key"
        let key = try! PrivateKey()
        let isDown = Locked(false)

        func examineKey(labelled label: String) -> (key: HSMKey, isExtractable: Bool) {
            (HSMKey(label: label, point: key.point), false)
        }

        func sign(_ message: Data, with _: HSMKey) throws -> Data {
            if isDown.withLock({ $0 }) { throw HSMError("It is down.") }
            return try key.rawSignature(over: message)
        }
    }

    @Test func aReplicaWithAnotherSigningSettingStopsARotation() async throws {
        let old = try await Harness()
        let new = try await Harness(over: old, hsm: SwitchedHSM())
        try await old.service.replicas.writeHeartbeat(as: "old")
        let refusal = await #expect(throws: Problem.self) {
            try await new.admin.signingKeys.rotateSigningKey(atOnce: false)
        }
        #expect(refusal?.code == .malformed && refusal?.detail.contains("another signing setting") == true)

        try await old.service.replicas.leave()
        try await new.service.replicas.writeHeartbeat(as: "new")
        #expect(try await new.admin.signingKeys.rotateSigningKey(atOnce: false).count == 2)
    }

    @Test func anHSMKeyMaySignAgainOnlyOnceItHasRetired() async throws {
        let inHSM = try await Harness(hsm: SwitchedHSM())
        _ = try await Harness(over: inHSM).admin.signingKeys.rotateSigningKey(atOnce: false)
        let refusal = await #expect(throws: Problem.self) {
            try await inHSM.admin.signingKeys.rotateSigningKey(atOnce: false)
        }
        #expect(refusal?.code == .malformed && refusal?.detail.contains("already a signing key") == true)
        let warnings = inHSM.service.config.lastKnown.signingCheck(at: inHSM.clock.now).warnings
        #expect(warnings.first?.contains("which a rotation has replaced") == true)

        inHSM.clock.advance(2 * 86_400)
        #expect(try await inHSM.admin.signingKeys.rotateSigningKey(atOnce: false).count == 2)
    }

    @Test func anOutageUsesNoneOfAnInstancesAttestations() async throws {
        let hsm = SwitchedHSM()
        let harness = try await Harness(hsm: hsm) { $0.oauthClients[appID] = OAuthClient(id: "wallet") }
        let install = try await harness.install()
        hsm.isDown.withLock { $0 = true }
        try await harness.attest(install).refused("unavailable", .retry)
        #expect(try await harness.store.instancesWithStatusEntries(after: Data(), limit: 1).isEmpty)
    }
}
