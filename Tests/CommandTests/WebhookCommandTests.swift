import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import Testing

struct WebhookCommandTests {
    /// The receiver checks each webhook with Standard Webhooks' own library, under the second of two secrets.
    /// It starts only after the first attempt has failed.
    @Test(.enabled(if: Tools.python != nil, "Python is not installed."))
    func theReferenceLibraryAcceptsAWebhookThatOutlivedARestart() async throws {
        let (port, privatePort, receiverPort) = try (freePort(), freePort(), freePort())
        let result = try await Shell().run(
            """
            export no_proxy=127.0.0.1 HALLMARK_LISTEN=127.0.0.1:\(port) HALLMARK_PRIVATE_LISTEN=127.0.0.1:\(privatePort)
            export HALLMARK_ADMIN_KEY=\(adminKey) HALLMARK_APPS=$APP
            export HALLMARK_WEBHOOKS='[{ url: "http://127.0.0.1:\(receiverPort)/hidden-path", secret_file: "secrets" }]'
            printf 'whsec_%s\\r\\n' "$(openssl rand -base64 24)" "$(openssl rand -base64 32)" > secrets
            trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
            serve() {
                hallmark serve 2>> log &
                until curl -fso /dev/null $HALLMARK_PRIVATE_LISTEN/readyz; do kill -0 $!; sleep 0.05; done
            }
            serve
            echo '{}' | hallmark policy apply - > /dev/null
            until grep -q '"event":"webhook"' log; do sleep 0.1; done
            kill $!; wait; serve
            '\(Tools.python ?? "")' - <<'END'
            from http.server import BaseHTTPRequestHandler, HTTPServer
            from standardwebhooks import Webhook

            class Receiver(BaseHTTPRequestHandler):
                def do_POST(self):
                    body = self.rfile.read(int(self.headers["Content-Length"]))
                    message = Webhook(open("secrets").read().split()[1]).verify(body, dict(self.headers))
                    print(message["type"], message["data"]["version"], message["timestamp"][-1])
                    self.send_response(204)
                    self.end_headers()

            HTTPServer(("127.0.0.1", \(receiverPort)), Receiver).handle_request()
            END
            until curl -s $HALLMARK_PRIVATE_LISTEN/metrics | grep 'outcome="delivered"'; do sleep 0.1; done
            grep -c 'hidden-path\\|whsec_' log || true
            """)
        #expect(
            result.output == "policy.changed 1 Z\nhallmark_webhooks_total{outcome=\"delivered\"} 1\n0\n", "\(result)")
    }

    @Test(arguments: [
        ("[{ url: 'http://a/' }]", "needs a url, and a secret"),
        ("[{ url: 'ftp://a/', secret: 'x' }]", "secret must be whsec_"),
        ("[{ url: 'ftp://a/hidden' }]", "url must be an http or https URL"),
        ("[{ url: 'http://a/', secret: 'whsec_hidden' }]", "24 to 64 bytes"),
        ("[{ url: 'http://a/', secret_file: 'whsec_hidden' }]", "must be the path of a file"),
    ])
    func aBadEndpointStopsTheStartAndShowsNoSecret(setting: String, cause: String) async throws {
        let result = try await Shell().run("HALLMARK_WEBHOOKS=\"\(setting)\" hallmark doctor --app $APP")
        let text = result.output + result.errors
        #expect(result.status != 0 && text.contains(cause) && !text.contains("hidden"), "\(result)")
    }
}
