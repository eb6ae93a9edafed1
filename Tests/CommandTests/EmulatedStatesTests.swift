import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import Testing

/// What the backend libraries' test helpers need from `hallmark emulate`, against the real service.
struct EmulatedStatesTests {
    /// `ask GUARD` prints the code that the guard gives to the request in the file `headers`.
    private func runWithService(_ script: String) async throws -> Shell.Result {
        let (port, privatePort) = try (freePort(), freePort())
        return try await Shell().run(
            """
            export no_proxy=127.0.0.1 HALLMARK_LISTEN=127.0.0.1:\(port) HALLMARK_PRIVATE_LISTEN=127.0.0.1:\(privatePort)
            export HALLMARK_ADMIN_KEY=\(adminKey) HALLMARK_APPS=$APP
            export HALLMARK_GUARDS='{ proof: { level: "proof", body: "forwarded" } }'
            PHONE="--app $APP --url http://$HALLMARK_LISTEN"
            ask() {
                curl -so /dev/null -w '%header{hallmark-error}\\n' -H @headers -H 'X-Forwarded-Method: POST' \\
                    -H 'X-Forwarded-Host: a' -H 'X-Forwarded-Uri: /' --data-binary @body $HALLMARK_PRIVATE_LISTEN/v1/check/$1
            }
            printf 'a\\0\\377\\n' > body
            trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
            hallmark emulate root > root.pem
            hallmark serve --test-root root.pem 2> log &
            until curl -fso /dev/null $HALLMARK_PRIVATE_LISTEN/readyz; do kill -0 $!; sleep 0.05; done
            \(script)
            """)
    }

    @Test func aPhoneSignsABinaryBodyWithAFreshAnExpiredOrARevokedToken() async throws {
        let result = try await runWithService(
            """
            sign() { hallmark emulate headers http://a/ --level proof --body-file body "$@" > headers; ask proof; }
            hallmark emulate enrol $PHONE --account user-7 > grant
            TOKEN=$(hallmark emulate token)
            sign
            sign --token "$(hallmark emulate expire "$TOKEN" --test-root root.pem)"
            hallmark instances revoke "$(grep -oE '[0-9a-f]{32}' grant | head -1)" > /dev/null
            sign --token "$TOKEN"
            hallmark instances list --account user-7 --json | grep -c '"user-7"'
            """)
        #expect(result.output == "none\ntoken_expired\nrevoked\n1\n", "\(result)")
    }

    @Test func mistakesAreRefusedWithTheirCause() async throws {
        let result = try await runWithService(
            """
            TOKEN=$(hallmark emulate token $PHONE)
            hallmark emulate enrol --account late || echo $?
            hallmark emulate headers http://a/ --body a --body-file body || echo $?
            hallmark emulate expire "${TOKEN}A" --test-root root.pem || echo $?
            """)
        #expect(result.output == "2\n2\n1\n", "\(result)")
        for cause in ["This phone is enrolled", "only one of --body and --body-file", "not signed by any"] {
            #expect(result.errors.contains(cause), "\(result)")
        }
    }

    @Test func aDatabaseForRealPhonesSignsNoExpiredToken() async throws {
        let result = try await Shell().run(
            """
            hallmark serve --app $APP --listen 127.0.0.1:0 --private-listen 127.0.0.1:0 > /dev/null 2> log &
            until grep -q started log; do kill -0 $!; sleep 0.05; done
            kill $!; wait
            hallmark emulate expire a.b.c --app $APP
            """)
        #expect(result.status == 1)
        #expect(result.errors.contains("This database trusts real phones"), "\(result)")
    }
}
