import Foundation
import HallmarkCore
import HallmarkPKCS11
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkServer

struct WalletSettingsTests {
    private static let claims = "wallet_name: 'a', wallet_solution_certification_information: 'b'"

    private func load(_ text: String, flags: [Settings.Flag] = []) throws -> Settings {
        let folder = try TemporaryFolder()
        defer { withExtendedLifetime(folder) {} }
        return try Settings(
            file: folder.write(text.bytes, to: "hallmark.json5"), variables: ["HALLMARK_PKCS11_PIN": "pin-7\n"],
            flags: flags)
    }

    @Test func aFlagKeepsTheAppsClientIDAndThePINIsTrimmedAndHidden() throws {
        let settings = try load(
            "{ apps: [{ id: '\(appID)', oauth_client_id: 'wallet' }], signing: { module: '/a.so', token: 't' } }",
            flags: [Settings.Flag("--app", setting: "apps", text: appID)])
        #expect(settings.rules.oauthClients == [appID: OAuthClient(id: "wallet")])
        #expect(settings.rules.signing?.pin == Secret("pin-7"))
        #expect(!"\(settings)".contains("pin-7"))
    }

    @Test(arguments: [
        ("wallet_claims: {}", "needs an oauth_client_id"), ("oauth_client_id: ''", "1 to 256 printable"),
        ("oauth_client_id: 'a', wallet_claims: { \(claims) }", "needs wallet_version"),
        ("oauth_client_id: 'a', wallet_claims: { \(claims), wallet_version: 1.10 }", "must be text, in quotes"),
        ("oauth_client_id: 'a', wallet_claims: { sub: 'a' }", "sub is not a setting"),
        ("oauth_clientid: 'a'", "Did you mean oauth_client_id?"),
    ])
    func aBadAppIsNamed(fields: String, message: String) {
        let error = #expect(throws: SettingError.self) { try load("{ apps: [{ id: '\(appID)', \(fields) }] }") }
        #expect(error?.description.contains(message) == true, "\(error as Any)")
    }

    @Test(arguments: [
        ("token: 't'", "needs a module and a token"),
        ("module: '/a', token: 't', pin: '9876'", "does not belong in the settings"),
        ("module: '/a', token: 't', keys: 'a'", "Did you mean key?"),
    ])
    func aBadSigningSettingIsNamed(fields: String, message: String) {
        let error = #expect(throws: SettingError.self) {
            try load("{ apps: '\(appID)', signing: { \(fields) } }")
        }
        #expect(error?.description.contains(message) == true, "\(error as Any)")
        #expect(error?.description.contains("9876") == false)
    }

    @Test(arguments: [
        "apps: [{ id: '\(appID)', oauth_client_id: 'a' }]", "apps: '\(appID)', signing: { module: '/a', token: 't' }",
    ])
    func bothFeaturesWaitForAFinalizedDatabase(settings: String) throws {
        var deployment = Deployment(testRootFingerprint: nil, signingKeys: [])
        deployment.isFinalized = false
        let refusal = #expect(throws: Problem.self) { try deployment.requireAllows(load("{ \(settings) }").rules) }
        #expect(refusal?.code == .malformed && refusal?.detail.contains("hallmark database finalize") == true)
    }
}
