import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkTesting
import HallmarkWire
import Testing

/// `hallmark emulate` with an Android phone, against the real service.
struct EmulatedAndroidTests {
    let shell = Shell()

    /// Runs `script` beside a service for the emulated app. `$PHONE` has the options that make a phone for it.
    private func runWithService(_ script: String, after setUp: String = "") async throws -> Shell.Result {
        let (port, privatePort) = try (freePort(), freePort())
        return try await shell.run(
            """
            \(setUp)
            export no_proxy=127.0.0.1 HALLMARK_LISTEN=127.0.0.1:\(port) HALLMARK_PRIVATE_LISTEN=127.0.0.1:\(privatePort)
            export HALLMARK_ADMIN_KEY=\(adminKey)
            export HALLMARK_APPS="['$APP', { id: 'android:com.example.app', signers: ['$(hallmark emulate signer)'] }]"
            export HALLMARK_GUARDS='{ proof: { level: "proof", body: "backend_checks" }, assertion: { level: "assertion", body: "backend_checks" } }'
            PHONE="--app android:com.example.app --url http://$HALLMARK_LISTEN"
            outcome() { { hallmark emulate "$@" || true; } | grep -oE '"code":"[a-z_0-9]+"|"token"' | cut -d: -f2 | tr -d '"'; }
            trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
            hallmark emulate root > root.pem
            hallmark serve --test-root root.pem 2> log &
            until curl -fso /dev/null $HALLMARK_PRIVATE_LISTEN/readyz; do kill -0 $!; sleep 0.05; done
            \(script)
            """)
    }

    @Test func aPhoneEnrolsRenewsAndPassesAGuardAtEachLevel() async throws {
        let result = try await runWithService(
            """
            outcome enrol $PHONE; outcome renew; outcome renew --flaw signed-by-another-key
            for level in token proof assertion; do
                hallmark emulate headers http://a/ --level $level > headers
                for attempt in 1 2; do
                    curl -so /dev/null -w '%{http_code} %header{hallmark-error}\\n' -H @headers -H 'X-Forwarded-Method: GET' \\
                        -H 'X-Forwarded-Host: a' -H 'X-Forwarded-Uri: /' $HALLMARK_PRIVATE_LISTEN/v1/check/$level
                done
            done | xargs
            """)
        #expect(
            result.output
                == "token\ntoken\nproof_invalid\n200 none 200 none 200 none 403 replayed 200 none 403 replayed\n",
            "\(result)")
    }

    @Test func theServiceRefusesEachFlawWithItsCode() async throws {
        let flaws = AndroidFlaw.ofChains + AndroidFlaw.ofBoot + AndroidFlaw.ofSignatures
        let result = try await runWithService(
            "for flaw in \(flaws.map(\.name).joined(separator: " ")); do "
                + "echo $flaw $(outcome enrol $PHONE --phone $flaw --flaw $flaw); done")
        #expect(result.output == flaws.map { "\($0) \($0.expectedCode)\n" }.joined(), "\(result)")
    }

    @Test(arguments: ["", "--flaw wrong-challenge", "--flaw wrong-signer"])
    func anAttestationIsACaseWithAllThatVerifyChecks(flaw: String) async throws {
        let result = try await shell.run(
            """
            hallmark emulate root > root.pem
            hallmark emulate attest --app \(androidAppID) --challenge hello \(flaw) | hallmark verify --test-root root.pem --json
            """)
        let codes = ["--flaw wrong-challenge": "nonce_mismatch", "--flaw wrong-signer": "wrong_app"]
        #expect(try result.json["code"]?.text == codes[flaw] && result.status == (flaw.isEmpty ? 0 : 1), "\(result)")
    }

    @Test func onlyFreshFactsTellTheServiceOfAnUpdate() async throws {
        try shell.folder.write("{ minimum_patch_level: '2026-06' }".bytes, to: "policy")
        let result = try await runWithService(
            """
            outcome enrol $PHONE --fact os_patch_level=2026-01
            hallmark policy apply policy --force > /dev/null
            outcome renew --fact os_patch_level=2026-07
            outcome renew --fresh-facts --flaw forged-leaf
            outcome renew --fresh-facts
            """)
        #expect(result.output == "token\nupdate_required\nuntrusted_chain\ntoken\n", "\(result)")
    }

    @Test func theSavedPhonesOfEachFormatStillEnrol() async throws {
        let fixtures = "\(projectFolder.path)/Tests/Fixtures"
        let result = try await runWithService(
            """
            outcome enrol --url http://$HALLMARK_LISTEN; outcome enrol --url http://$HALLMARK_LISTEN --phone android
            grep -ho '"format":[0-9]*' hallmark-phone/{authority,phone-default,phone-android}.json | xargs
            """,
            after: "cp -R '\(fixtures)/emulator-1' hallmark-phone; cp '\(fixtures)'/emulator-2/* hallmark-phone")
        #expect(result.output == "token\ntoken\nformat:1 format:1 format:2\n", "\(result)")
    }

    @Test(arguments: [
        ("attest --challenge x --app android:example", "--app must be"),
        ("attest --challenge x --app $ANDROID --fact locked", "NAME=VALUE"),
        ("attest --challenge x --app $ANDROID --fact lockd=true", "Did you mean locked?"),
        ("attest --challenge x --app $ANDROID --fact os_patch_level=2026-13", "must be a month"),
        ("attest --challenge x --app $ANDROID --fact signer=abc", "must be a SHA-256"),
        ("attest --challenge x --app $ANDROID --os-version 100", "--os-version must be"),
        ("attest --challenge x --app $ANDROID --category 4", "--category does not apply"),
        ("attest --challenge x --app $ANDROID --flaw wrong-nonce", "no flaw"),
        ("attest --challenge x --app $APP --fact locked=false", "--fact does not apply"),
        ("assert --challenge x --app $ANDROID", "Android has no assertions"),
        ("renew --app $APP --fresh-facts", "--fresh-facts does not apply"),
        ("renew --app $ANDROID --flaw unlocked", "no flaw"),
        (
            "attest --challenge x --app $ANDROID > /dev/null; hallmark emulate attest --challenge x --app $APP",
            "already has a key for android:com.example.app"
        ),
    ])
    func wrongUsageIsStatus2WithTheFix(words: String, message: String) async throws {
        let result = try await shell.run("ANDROID=android:com.example.app; hallmark emulate \(words)")
        #expect(result.status == 2 && result.output.isEmpty && result.errors.contains(message), "\(result)")
    }

    @Test func aSavedPhoneKeepsItsKeyForAnOAuthServer() async throws {
        let fixture = "\(projectFolder.path)/Tests/Fixtures/emulator-2/phone-wallet.json"
        let result = try await Shell().run(
            """
            mkdir hallmark-phone; cp '\(fixture)' hallmark-phone
            hallmark emulate assert --phone wallet --challenge a > /dev/null
            cmp <(grep -o '"wallets".*' '\(fixture)') <(grep -o '"wallets".*' hallmark-phone/phone-wallet.json)
            grep -c issuer.example.com hallmark-phone/phone-wallet.json
            """)
        #expect(result.status == 0 && result.output == "1\n", "\(result)")
    }
}
