import Foundation
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkTesting

/// The demo's scenes. Every line reports the service's real answer, and an unexpected answer stops the demo.
struct DemoScenario {
    let service: DemoService

    var url: String { service.server.url }
    var client: ServiceClient { service.client }

    func run() async throws {
        Terminal.print(
            """
            A real Hallmark service is running at \(url), for \(DemoService.appID) and \(DemoService.androidApp.id).
            The phones and Apple's servers are emulated, so it trusts a test root in place of Apple's and Google's.
            """)
        var genuine = try service.newApp()

        printHeading("1. A genuine iPhone attests a new key, and enrols.")
        try await expectGrant(genuine.registration(service: url, challenge: client.challenge()))

        printHeading("2. Later it signs a new challenge with that key, and renews its token.")
        let renewal = try await genuine.renewal(service: url, challenge: client.challenge())
        try await expectGrant(renewal)

        printHeading("3. Someone re-signs the app under their own team, and runs it on a real phone.")
        try await expectRefusal(.wrongApp, of: registration(with: .resignedApp))

        printHeading("4. A script with no phone makes up a certificate chain that looks like the real one.")
        try await expectRefusal(.untrustedChain, of: registration(with: .foreignRoot))

        printHeading("5. An eavesdropper replays the renewal of scene 2, byte for byte.")
        try await expectRefusal(.challengeUsed, of: renewal)

        printHeading("6. None of that has locked the genuine iPhone out.")
        let iPhoneToken = try await expectGrant(genuine.renewal(service: url, challenge: client.challenge()))

        printHeading("7. A user takes the free trial, reinstalls the app, and asks for another.")
        try await showRepeatedTrial()

        printHeading("8. One real phone attests key after key, to sign for a farm of bots.")
        try await showKeyFarm()

        printHeading("9. A genuine Android phone attests a new key, and enrols.")
        let androidToken = try await expectGrant(androidRegistration())

        printHeading("10. One guard accepts the iPhone and the Android phone.")
        try await showOneGuard(admitting: [("the iPhone", iPhoneToken), ("the Android phone", androidToken)])

        printHeading("11. An Android phone with an unlocked bootloader, whose owner can alter any app, tries to enrol.")
        try await expectRefusal(.deviceBlocked, of: androidRegistration(with: .unlocked))

        printHeading("12. Its owner has an attested key sign a forged leaf, which says that the phone is locked.")
        try await expectRefusal(.untrustedChain, of: androidRegistration(with: .forgedLeaf))
    }

    private func registration(with flaw: Flaw) async throws -> GrantRequest {
        var app = try service.newApp()
        return try await app.registration(service: url, challenge: client.challenge(), flaw: flaw)
    }

    private func printHeading(_ title: String) { Terminal.print("\n" + Terminal.bold(title)) }

    /// Checks the token as a backend would: by the published keys. Returns the token.
    @discardableResult
    func expectGrant(_ request: GrantRequest, flags: [String] = []) async throws -> String {
        let grant = try await client.send(request)
        let token = try JWS(parsing: Data(grant.token.utf8), name: "The token")
        guard let point = try await client.publishedKeys().keys.first(where: { $0.kid == token.header.kid })?.point,
            try token.isSigned(by: PublicKey(point: point))
        else { throw DemoError("the published keys do not verify the token") }
        let claims = try JSON.decode(TokenClaims.self, from: token.payload, name: "The token")
        guard claims.flags == flags else { throw DemoError("the token's flags are \(claims.flags)") }
        Terminal.print(
            """
               \(Terminal.tick) POST \(request.path): 200, with a token for \(grant.expiresIn / 60) minutes\(flags.map { ", flagged \($0)" }.joined())
                 The published keys verify it. Its subject is \(claims.sub), its audience \(claims.aud).
            """)
        return grant.token
    }

    private func expectRefusal(_ code: ErrorCode, of request: GrantRequest) async throws {
        do {
            _ = try await client.send(request)
        } catch let problem as Problem where problem.code == code {
            return Terminal.print(
                "   \(Terminal.cross) POST \(request.path): \(problem.status) \(problem.code)\n     \(problem.detail)")
        }
        throw DemoError("the service granted a request that it should have refused as \(code)")
    }
}
