import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkTesting
import Testing

struct TelemetryTests {
    @Test(.enabled(if: Tools.promtool != nil, "promtool is not installed."))
    func theMetricsAreWellFormedAndBoundedAndAreThoseThatTheAlertsUse() async throws {
        let (shell, apple) = (Shell(), StandInApple(authority: authority, key: appleKey))
        try await TestService.run(apple: apple) { service in
            let (app, token) = try await service.enrol()
            let (port, privatePort) = (service.server.address.port, service.server.privateAddress.port)
            let reply = try await RawSocket.request(
                "GET", "/v1/check/token", port: privatePort, headers: ["Hallmark-Token: \(token)"])
            for number in 0..<20 {
                let junk = "junk\(number)"
                let events = [(junk, junk, junk), ("attest", "failed", number < 5 ? "unsupported" : junk)].map {
                    DeviceReport.Event(stage: $0, outcome: $1, code: $2, milliseconds: 1, keyHash: nil)
                }
                var device = app.device
                if number % 2 == 0 { (device.os, device.osVersion) = (junk, junk) }
                _ = try await RawSocket.request(
                    "POST", "/v1/reports", port: port,
                    body: JSON.encode(DeviceReport(bundleID: junk, device: device, events: events)))
                _ = try await RawSocket.request("GET", "/\(junk)", port: port)
                _ = try await RawSocket.request(
                    "GET", "/v1/check/\(junk)", port: privatePort, headers: ["Hallmark-Unavailable: \(junk)"])
            }
            _ = try? await service.admin.call("POST", "/v1/device-check/query", body: #"{"device_token":"AAAA"}"#.bytes)
            try await eventually("the receipt is exchanged") { try !service.log(of: "receipts").isEmpty }
            let text = try await RawSocket.request("GET", "/metrics", port: privatePort).body.text
            try shell.folder.write(text.bytes, to: "metrics")
            #expect(!text.contains("junk"))
            for line in [
                #"hallmark_decisions_total{event="check",guard="token",mode="enforce",outcome="valid"} 1"#,
                #"hallmark_device_events_total{stage="attest",outcome="failed",os="iOS 26"} 10"#,
                #"hallmark_device_reports_total{app_attest="unsupported"} 5"#,
                #"hallmark_apple_calls_total{call="attestationData",status="200"} 1"#,
                #"hallmark_apple_failures_total{call="query_two_bits",cause="bad_device_token"} 1"#,
                #"hallmark_responses_total{route="none",status="404"} 20"#,
                #"hallmark_response_seconds_count{route="/v1/apple/register"} 1"#, "hallmark_commit_size_count 1",
            ] { #expect(text.contains(line + "\n"), "\(line)") }

            let line = try #require(service.log(of: "check").first)
            #expect(
                line["request_id"]?.text == reply.headers["hallmark-request-id"] && line["request_id"] != nil
                    && line["key_hash"]?.text == app.instanceID.keyHash)
        }
        let result = try await shell.run(
            """
            promtool check metrics < metrics
            promtool check rules '\(projectFolder.path)/deploy/alerts.yml'
            promtool test rules '\(projectFolder.path)/Tests/Fixtures/alerts-test.yml'
            promtool test rules '\(projectFolder.path)/Tests/Fixtures/alerts-rollout-test.yml'
            for name in $(grep -oE 'hallmark_[a-z_]+' '\(projectFolder.path)/deploy/alerts.yml'); do grep -q "^$name[{ ]" metrics; done
            for name in $(sed -n 's/.*alert: //p' '\(projectFolder.path)/deploy/alerts.yml'); do grep -q "$name" '\(projectFolder.path)/docs/reference/monitoring.md'; done
            """)
        #expect(result.status == 0, "\(result)")
    }

    @Test func bothListenersCanSpeakTLSAndAWrongKeyStopsTheStart() async throws {
        let (shell, port, privatePort) = (Shell(), try freePort(), try freePort())
        let result = try await shell.run(
            """
            for name in ours other; do
                openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout $name.key -out $name.pem \\
                    -subj /CN=test -addext subjectAltName=IP:127.0.0.1 2>/dev/null
            done
            export HALLMARK_APPS=$APP HALLMARK_TLS_CERTIFICATE=ours.pem HALLMARK_PRIVATE_TLS=true no_proxy=127.0.0.1
            export HALLMARK_LISTEN=127.0.0.1:\(port) HALLMARK_PRIVATE_LISTEN=127.0.0.1:\(privatePort)
            HALLMARK_TLS_KEY=other.key hallmark serve || echo "refused with $?"
            HALLMARK_TLS_KEY=ours.key hallmark serve &
            trap 'kill %1; wait' EXIT
            curl -s --cacert ours.pem --retry 30 --retry-connrefused --retry-delay 1 https://127.0.0.1:\(privatePort)/readyz
            curl -s --cacert ours.pem -d '' https://127.0.0.1:\(port)/v1/challenge
            curl -s -d '' http://127.0.0.1:\(port)/v1/challenge || echo no plain HTTP
            """)
        #expect(
            result.status == 0 && result.errors.contains("is the key of tls_certificate")
                && result.errors.contains("https://127.0.0.1"), "\(result)")
        #expect(
            ["refused with 1", #""status":"ok""#, #""challenge":"#, "no plain HTTP"].allSatisfy(result.output.contains),
            "\(result)")
        #expect(
            result.output.contains("HALLMARK_ADMIN_KEY=hallmark_admin_"),
            "A start that fails must not use up the first key.")
    }
}
