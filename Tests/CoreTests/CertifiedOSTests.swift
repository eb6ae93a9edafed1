import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct CertifiedOSTests {
    private static let strict = "{ minimum_os_version: { iOS: '18' }, require_certified_os: true }"

    @Test func aClaimPassesAFloorOnlyWithoutTheRule() async throws {
        let harness = try await Harness.guarded()
        try await harness.setPolicy("{ minimum_os_version: '18' }")
        var app = newApp(os: "16.7")
        try await harness.register(&app).refused("update_required", .stop)
        app.phone.osVersion = "26.1"
        let token = try await harness.renew(&app).result.get().token

        try await harness.setPolicy(Self.strict)
        await harness.ask("token", Evidence(token: token)).refused(
            "update_required", .stop, saying: "Apple's certificate")
        for _ in 0..<2 { try await harness.renew(&app).refused("attestation_expired", .reattest) }
        var updated = newApp(os: "26.1")
        try await harness.register(&updated).granted()
    }

    @Test func anUpdateThatStillFailsCostsNoKey() async throws {
        let harness = try await Harness.guarded()
        try await harness.setPolicy(Self.strict)
        var app = newApp(os: "16.7")
        try await harness.register(&app).refused("update_required", .stop)
        app.phone.osVersion = "17.7"
        try await harness.renew(&app).refused("update_required", .stop)
    }

    @Test(arguments: ["iOS", "tvOS"])
    func aPhoneThatLiesAsItEnrolsIsNeverToldToAttestAgain(system: String) async throws {
        let harness = try await Harness.guarded()
        try await harness.setPolicy(Self.strict)
        var app = newApp(os: "16.7")
        func lie(in text: String) -> String { text.with("16.7", as: "26.1").with(#""iOS""#, as: #""\#(system)""#) }
        var signer = app
        let decision = try await harness.register(&app) { request in
            request.assertionData = lie(in: request.assertionData)
            request.assertion = try signer.phone.assert(clientDataHash: sha256(request.assertionData.bytes))
        }
        decision.refused("update_required", .stop)
        try await harness.renew(&app, signing: lie).refused("update_required", .stop)
    }

    @Test func aCertificateWithNoVersionCountsAsZero() throws {
        let enrolment = Enrolment(
            appID: appID, publicKey: Data(), chainKeyHashes: [], time: Date(),
            attributes: .apple(AppleAttributes(environment: .production)))
        let instance = Instance(
            id: InstanceID(keyID: Data()), enrolment: enrolment, counters: CounterWindow(seenUpTo: 0),
            activity: Activity(lastSeenAt: Date()))
        #expect(try Policy(parsing: Self.strict.bytes).evaluate(instance, at: Date()).denial?.code == .updateRequired)
        #expect(
            try Policy(parsing: "{ require_certified_os: true }".bytes).evaluate(instance, at: Date()).denial == nil)
    }
}
