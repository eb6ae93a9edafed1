import Foundation
import HallmarkClient
import HallmarkCrypto
import HallmarkSimulation
import HallmarkTestSupport
import HallmarkTesting
import Testing

/// The service does not have these routes, so its grants are scripted and the requests are checked against the protocol.
struct WeakerGrantTests {
    let rig: Rig

    init() async throws { rig = try await Rig() }

    @Test func withNoAppAttestTheResultIsDistinctAndNothingLoops() async throws {
        rig.phone.state.withLock { $0.isSupported = false }
        let app = rig.phone.launch { ($0.sendsReports, $0.debugSecret) = (false, "left in a release build") }
        await app.hallmark.started()
        for _ in 0..<3 {
            let error = try await rig.failure(app.hallmark)
            #expect(error.reason == .unsupported && !error.isRetryable)
        }
        await app.wait(86_400)
        #expect(Set(rig.steps) == [.read, .write, .config] && app.nextTimer == nil)
    }

    @Test func whereSupportIsClaimedButCallsFailAppleIsAskedOnce() async throws {
        rig.inject(.fail(PlatformError.featureUnsupported), at: .generateKey, times: .max)
        let app = rig.phone.launch()
        for _ in 0..<3 { #expect(try await rig.failure(app.hallmark).reason == .unsupported) }
        #expect(rig.count(.generateKey) == 1)
    }

    @Test(arguments: [true, false])
    func deviceCheckIsAFallbackThatTheAppAsksForAndIsMarkedWeaker(isUnsupported: Bool) async throws {
        rig.configure { $0.keysPerDay = 0 }
        try await rig.enrolLongAgo()
        rig.phone.device.killKeys()
        rig.phone.state.withLock { $0.isSupported = !isUnsupported }
        rig.inject(.grant("weak"), at: .call(Route.deviceCheck))
        let app = rig.phone.launch { $0.fallsBackToDeviceCheck = true }
        let token = try await app.hallmark.token()
        #expect(token.value == "weak" && token.isWeaker)
        let body = try JSONValue(parsing: #require(rig.calls(to: Route.deviceCheck).first?.body))
        #expect(
            body["bundle_id"]?.text == "com.example.app" && body["device"]?["model"] != nil
                && body["device_token"]?.text?.count == 86)
        if isUnsupported {
            _ = try? await app.hallmark.sign(Data())
            #expect(rig.count(.call(Route.deviceCheck)) == 1)
        }
        #expect(try await rig.failure().reason == (isUnsupported ? .unsupported : .keyBudgetSpent))
    }

    @Test func theSimulatorUsesItsDebugSecret() async throws {
        rig.inject(.grant("debug"), at: .call(Route.debug))
        let app = rig.phone.launch { ($0.app.isSimulator, $0.debugSecret) = (true, "the secret") }
        #expect(try await app.hallmark.token().isWeaker)
        let request = try JSON.decode(
            DebugRequest.self, from: #require(rig.calls(to: Route.debug).first?.body), name: "It")
        #expect(
            try await app.hallmark.sign(Data()).publicKey == request.authKey?.point && request.secret == "the secret")
        #expect(
            try await app.hallmark.headers(for: order, level: .assertion).keys.sorted() == [
                "Hallmark-Proof", "Hallmark-Token",
            ])
        #expect(await !app.hallmark.diagnosticReport().contains("the secret") && rig.count(.generateKey) == 0)
    }

    @Test func anExtensionBorrowsTheAppsTokenAndThenDelegates() async throws {
        func launchExtension() -> AppProcess { rig.phone.launch { $0.app.isExtension = true } }
        let early = launchExtension()
        #expect(try await rig.failure(early.hallmark).reason == .unsupported)
        let (instance, widget) = (try await rig.instance(), launchExtension())
        #expect(try await rig.instance(widget.hallmark) == instance)

        rig.pass(3600)
        rig.inject(.grant("delegated"), at: .call(Route.delegate))
        let (token, assertions) = (try await widget.hallmark.token(), rig.count(.assert))
        #expect(token.value == "delegated" && token.isWeaker && assertions == 1)
        let jws = try JWS(parsing: #require(rig.calls(to: Route.delegate).first?.body), name: "It")
        let payload = try JSONValue(parsing: jws.payload)
        #expect(try jws.isSigned(by: PublicKey(point: #require(rig.world.instance(instance)?.enrolment.authKey))))
        #expect(
            jws.header.typ == "hallmark-pop+jwt" && payload["type"]?.text == "delegate"
                && payload["instance_id"]?.text == instance)
        #expect(
            try await widget.hallmark.headers(for: order, level: .assertion) == ["Hallmark-Unavailable": "unsupported"])
        #expect(try await rig.instance() == instance, "The app does not take the extension's token.")
        rig.pass(3600)
        try await rig.instance()
        #expect(try await !widget.hallmark.token().isWeaker, "The extension takes the app's newer one.")
    }

    @Test func anExtensionsRefusalCostsTheAppNothing() async throws {
        let instance = try await rig.enrolLongAgo()
        rig.inject(.refusal("proof_invalid", "reattest"), at: .call(Route.delegate))
        let widget = rig.phone.launch { $0.app.isExtension = true }
        #expect(try await rig.failure(widget.hallmark).stage == .delegate)
        #expect(try await rig.instance() == instance)
    }
}
