import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkTesting
import HallmarkWire
import Testing

/// Operators build alerts and dashboards on these names and labels.
struct TelemetryFormatTests {
    let log = Locked<[String]>([])
    let phone = newApp(withAuthKey: true)
    let backendPhone = newApp()

    private func afterScenario(_ test: (TestService) async throws -> Void) async throws {
        try await TestService.run(log: log) { settings in
            settings.rules.guards["watched"] = Guard(.token)
        } test: { service in
            try await play(on: service)
            try await test(service)
        }
    }

    private func play(on service: TestService) async throws {
        func send(_ request: GrantRequest) async throws {
            _ = try await RawSocket.exchange(request.bytes, port: service.server.address.port)
        }
        func post(_ path: String, _ body: [String: String] = [:], header: String = "Accept: */*") async throws {
            _ = try await RawSocket.request(
                "POST", path, port: service.server.privateAddress.port,
                headers: [header, "Authorization: Bearer \(adminKey)"], body: JSON.encode(body))
        }
        let url = service.server.url
        try await service.setPolicy("{ guards: { watched: { mode: 'observe' } } }")
        let (enrolled, token) = try await service.enrol(phone)
        var app = enrolled
        let renewal = try await app.renewal(service: url, challenge: service.apps.challenge())
        try await send(renewal)
        try await send(renewal)
        try await send(app.delegation(service: url, challenge: service.apps.challenge()))
        var other = backendPhone
        try await send(other.registration(service: url, challenge: service.apps.challenge(), flaw: .wrongNonce))

        for name in ["token", "watched"] {
            try await post("/v1/check/\(name)", header: "Hallmark-Token: \(token)")
            try await post("/v1/check/\(name)", header: "Hallmark-Token: forged")
            try await post("/v1/check/\(name)", header: "Hallmark-Unavailable: \(name == "token" ? "rollout" : "x")")
        }
        try await post("/v1/check/unknown")
        try await post("/v1/verify/token", ["token": token])
        try await post("/v1/verify/watched", header: "Hallmark-Unavailable: failed")
        try await post("/v1/verify/unknown")

        let hash = sha256("data".bytes)
        var body = ["key_id": other.phone.keyID.base64URL, "client_data_hash": hash.base64URL]
        body["attestation"] = try other.phone.attest(clientDataHash: hash, flaw: .receiptMissing).base64URL
        body["assertion"] = try other.phone.assert(clientDataHash: hash).base64URL
        for path in ["attestations", "attestations", "assertions", "assertions"] { try await post("/v1/\(path)", body) }

        let events = [
            DeviceReport.Event(stage: "renew", outcome: "succeeded", code: nil, milliseconds: 9, keyHash: nil),
            DeviceReport.Event(stage: "attest", outcome: "failed", code: "invalidKey", milliseconds: 9, keyHash: "ab"),
        ]
        let report = DeviceReport(bundleID: "com.example.app", device: app.device, events: events)
        _ = try await service.apps.send("POST", Route.reports, body: JSON.encode(report))
        try await post("/v1/admin/instances/\(app.instanceID.hex)/revoke")
        try await post("/v1/check/watched", header: "Hallmark-Token: \(token)")
    }

    private func expect(_ lines: [String], toBe text: String, sourceLocation: SourceLocation = #_sourceLocation) {
        let changes = lines.difference(from: text.components(separatedBy: "\n"))
        #expect(changes.isEmpty, "\(changes.map { "\($0)" }.joined(separator: "\n"))", sourceLocation: sourceLocation)
    }

    @Test func logLinesHaveTheseFieldsInThisOrder() async throws {
        try await afterScenario { _ in }
        let varying = ["time", "request_id", "detail", "remark", "url", "listen", "private_listen", "database"]
        let names = [phone.instanceID.keyHash: "PHONE", backendPhone.instanceID.keyHash: "OTHER"]
        let lines = log.withLock { $0 }.map { line in
            line.matches(of: #/"(\w+)":"((?:[^"\\]|\\.)*)"/#).map { field -> String in
                let name = String(field.output.1)
                let value = String(field.output.2)
                return varying.contains(name) ? name : "\(name)=\(names[value] ?? value)"
            }.joined(separator: " ")
        }
        expect(lines, toBe: Self.logLines)
    }

    @Test func metricsHaveTheseSeries() async throws {
        try await afterScenario { service in
            var text = ""
            try await eventually("the first sweep") {
                text = try await service.admin.send("GET", "/metrics").text
                return text.contains("\nhallmark_idle_instances_deleted_total")
            }
            let skipped = ["# HELP", "_bucket{", "_sum", "route=\"/metrics\""]
            let varying = ["hallmark_commit_size_count", "hallmark_database_silence_seconds"]
            let lines = text.split(separator: "\n").map(String.init)
                .filter { line in !skipped.contains { line.contains($0) } }
                .map { line in varying.first { line.hasPrefix($0) } ?? line }
            expect(lines, toBe: Self.series)
        }
    }

    @Test func theOverviewHasTheseFigures() async throws {
        // Which minute a count falls in varies, so each list of counts becomes its sum.
        func summed(_ value: JSONValue) -> JSONValue {
            if case .object(let members) = value { return .object(members.mapValues(summed)) }
            guard case .list(let items) = value else { return value }
            let counts = items.compactMap { item -> Double? in if case .number(let count) = item { count } else { nil }
            }
            return counts.isEmpty ? .list(items.map(summed)) : .number(counts.reduce(0, +))
        }
        try await afterScenario { service in
            try await service.server.writeStatistics()
            let overview = summed(try await service.admin.call("GET", "/v1/admin/overview"))
            let expected = try JSON.decodeFile([String: JSONValue].self, from: Self.figures.bytes, name: "The figures")
            for (name, value) in expected { #expect(overview[name] == value, "\(name)") }
        }
    }

    private static let logLines = """
        time event=started url listen private_listen database apps=ABCDE12345.com.example.app version=0.2.0
        time event=warning remark
        time event=admin request_id key=HALLMARK_ADMIN_KEY action=apply policy subject=version 1 outcome=changed
        time event=register request_id outcome=granted key_hash=PHONE address=127.0.0.1
        time event=renew request_id outcome=granted key_hash=PHONE address=127.0.0.1
        time event=renew request_id outcome=challenge_used detail key_hash=PHONE address=127.0.0.1
        time event=delegate request_id outcome=granted key_hash=PHONE address=127.0.0.1
        time event=register request_id outcome=nonce_mismatch detail key_hash=OTHER address=127.0.0.1
        time event=check request_id outcome=valid key_hash=PHONE guard=token
        time event=check request_id outcome=token_invalid detail guard=token
        time event=check request_id outcome=token_missing detail guard=token unavailable=rollout
        time event=check request_id outcome=valid key_hash=PHONE guard=watched mode=observe
        time event=check request_id outcome=token_invalid detail guard=watched mode=observe
        time event=check request_id outcome=token_missing detail guard=watched mode=observe unavailable=other
        time event=check request_id outcome=not_found detail
        time event=verify request_id outcome=valid key_hash=PHONE guard=token
        time event=verify request_id outcome=token_missing detail guard=watched mode=observe unavailable=failed
        time event=attestation request_id outcome=valid key_hash=OTHER remark
        time event=attestation request_id outcome=valid key_hash=OTHER remark
        time event=assertion request_id outcome=valid key_hash=OTHER
        time event=assertion request_id outcome=replayed detail key_hash=OTHER
        time event=report request_id bundle_id=com.example.app model=iPhone17,1 os_version=26.1 app_version=1.0 \
        failures=attest:invalidKey key_hash=ab
        time event=admin request_id key=HALLMARK_ADMIN_KEY action=revoke instance subject=PHONE outcome=changed
        time event=check request_id outcome=revoked detail key_hash=PHONE guard=watched mode=observe
        time event=stopped
        """

    private static let series = """
        # TYPE hallmark_policy_version gauge
        hallmark_policy_version 1
        # TYPE hallmark_clock_offset_seconds gauge
        hallmark_clock_offset_seconds 0
        # TYPE hallmark_outage_grace_checks gauge
        hallmark_outage_grace_checks 0
        # TYPE hallmark_uncounted_requests gauge
        hallmark_uncounted_requests 0
        # TYPE hallmark_last_restore_timestamp_seconds gauge
        hallmark_last_restore_timestamp_seconds 0
        # TYPE hallmark_signing_failing gauge
        hallmark_signing_failing 0
        # TYPE hallmark_lost_log_lines gauge
        hallmark_lost_log_lines 0
        # TYPE hallmark_database_silence_seconds gauge
        hallmark_database_silence_seconds
        # TYPE hallmark_responses_total counter
        hallmark_responses_total{route="/v1/admin/instances/{id}/revoke",status="200"} 1
        hallmark_responses_total{route="/v1/admin/policy",status="200"} 1
        hallmark_responses_total{route="/v1/apple/delegate",status="200"} 1
        hallmark_responses_total{route="/v1/apple/register",status="200"} 1
        hallmark_responses_total{route="/v1/apple/register",status="403"} 1
        hallmark_responses_total{route="/v1/apple/renew",status="200"} 1
        hallmark_responses_total{route="/v1/apple/renew",status="403"} 1
        hallmark_responses_total{route="/v1/assertions",status="200"} 1
        hallmark_responses_total{route="/v1/assertions",status="403"} 1
        hallmark_responses_total{route="/v1/attestations",status="200"} 2
        hallmark_responses_total{route="/v1/challenge",status="200"} 4
        hallmark_responses_total{route="/v1/check/{guard}",status="200"} 4
        hallmark_responses_total{route="/v1/check/{guard}",status="403"} 4
        hallmark_responses_total{route="/v1/reports",status="202"} 1
        hallmark_responses_total{route="/v1/verify/{guard}",status="200"} 1
        hallmark_responses_total{route="/v1/verify/{guard}",status="403"} 1
        hallmark_responses_total{route="/v1/verify/{guard}",status="404"} 1
        # TYPE hallmark_response_seconds histogram
        hallmark_response_seconds_count{route="/v1/admin/instances/{id}/revoke"} 1
        hallmark_response_seconds_count{route="/v1/admin/policy"} 1
        hallmark_response_seconds_count{route="/v1/apple/delegate"} 1
        hallmark_response_seconds_count{route="/v1/apple/register"} 2
        hallmark_response_seconds_count{route="/v1/apple/renew"} 2
        hallmark_response_seconds_count{route="/v1/assertions"} 2
        hallmark_response_seconds_count{route="/v1/attestations"} 2
        hallmark_response_seconds_count{route="/v1/challenge"} 4
        hallmark_response_seconds_count{route="/v1/check/{guard}"} 8
        hallmark_response_seconds_count{route="/v1/reports"} 1
        hallmark_response_seconds_count{route="/v1/verify/{guard}"} 3
        # TYPE hallmark_decisions_total counter
        hallmark_decisions_total{event="assertion",outcome="replayed"} 1
        hallmark_decisions_total{event="assertion",outcome="valid"} 1
        hallmark_decisions_total{event="attestation",outcome="valid"} 2
        hallmark_decisions_total{event="check",outcome="not_found"} 1
        hallmark_decisions_total{event="check",guard="token",mode="enforce",outcome="token_invalid"} 1
        hallmark_decisions_total{event="check",guard="token",mode="enforce",outcome="token_missing"} 1
        hallmark_decisions_total{event="check",guard="token",mode="enforce",outcome="valid"} 1
        hallmark_decisions_total{event="check",guard="watched",mode="observe",outcome="revoked"} 1
        hallmark_decisions_total{event="check",guard="watched",mode="observe",outcome="token_invalid"} 1
        hallmark_decisions_total{event="check",guard="watched",mode="observe",outcome="token_missing"} 1
        hallmark_decisions_total{event="check",guard="watched",mode="observe",outcome="valid"} 1
        hallmark_decisions_total{event="delegate",outcome="granted"} 1
        hallmark_decisions_total{event="register",outcome="granted"} 1
        hallmark_decisions_total{event="register",outcome="nonce_mismatch"} 1
        hallmark_decisions_total{event="renew",outcome="challenge_used"} 1
        hallmark_decisions_total{event="renew",outcome="granted"} 1
        hallmark_decisions_total{event="verify",guard="token",mode="enforce",outcome="valid"} 1
        hallmark_decisions_total{event="verify",guard="watched",mode="observe",outcome="token_missing"} 1
        # TYPE hallmark_unavailable_evidence_total counter
        hallmark_unavailable_evidence_total{guard="token",reason="rollout"} 1
        hallmark_unavailable_evidence_total{guard="watched",reason="failed"} 1
        hallmark_unavailable_evidence_total{guard="watched",reason="other"} 1
        # TYPE hallmark_enrolments_total counter
        hallmark_enrolments_total 2
        # TYPE hallmark_commit_size histogram
        hallmark_commit_size_count
        # TYPE hallmark_apple_calls_total counter
        # TYPE hallmark_receipts_total counter
        # TYPE hallmark_device_reports_total counter
        hallmark_device_reports_total{app_attest="supported"} 1
        # TYPE hallmark_device_events_total counter
        hallmark_device_events_total{stage="attest",outcome="failed",os="iOS 26"} 1
        hallmark_device_events_total{stage="renew",outcome="succeeded",os="iOS 26"} 1
        # TYPE hallmark_idle_instances_deleted_total counter
        hallmark_idle_instances_deleted_total 0
        # TYPE hallmark_apple_failures_total counter
        # TYPE hallmark_shed_connections_total counter
        # TYPE hallmark_webhooks_total counter
        # TYPE hallmark_status_list_age_seconds gauge
        hallmark_status_list_age_seconds 0
        # TYPE hallmark_status_list_entries gauge
        hallmark_status_list_entries 0
        """

    private static let figures = """
        { range: 'hour', step: 60, policy_version: 1, emulated: true, apps: ['ABCDE12345.com.example.app'],
          enrolments: { counts: 2, apple: 2, android: 0, advised_per_second: 100 },
          guards: [
            { name: 'token', level: 'token', mode: 'enforce', enforce_percent: 100, valid: 2, invalid: 1, missing: 1,
              by_platform: [{ platform: 'apple', valid: 2, invalid: 0, missing: 0 },
                { platform: 'unknown', valid: 0, invalid: 1, missing: 1 }],
              refusals: [{ code: 'token_invalid', action: 'renew', count: 1 },
                { code: 'token_missing', action: 'renew', count: 1 }],
              no_evidence: [{ name: 'rollout', count: 1 }] },
            { name: 'watched', level: 'token', mode: 'observe', enforce_percent: 100, valid: 1, invalid: 2, missing: 2,
              by_platform: [{ platform: 'apple', valid: 1, invalid: 1, missing: 0 },
                { platform: 'unknown', valid: 0, invalid: 1, missing: 2 }],
              next_step: { rule: { mode: 'enforce', enforce_percent: 1 }, no_evidence: [],
                refusals: [{ code: 'revoked', action: 'stop', count: 1 }] },
              refusals: [{ code: 'token_missing', action: 'renew', count: 2 },
                { code: 'revoked', action: 'stop', count: 1 }, { code: 'token_invalid', action: 'renew', count: 1 }],
              no_evidence: [{ name: 'failed', count: 1 }, { name: 'other', count: 1 }] }],
          refusals: [
            { code: 'token_missing', action: 'renew', count: 3 }, { code: 'token_invalid', action: 'renew', count: 2 },
            { code: 'challenge_used', action: 'retry', count: 1 },
            { code: 'nonce_mismatch', action: 'reattest', count: 1 }, { code: 'not_found', action: 'stop', count: 1 },
            { code: 'replayed', action: 'retry', count: 1 }, { code: 'revoked', action: 'stop', count: 1 }],
          devices: { supported: 1, unsupported: 0,
            by_stage: [{ name: 'attest', events: 1, failed: 1 }, { name: 'renew', events: 1, failed: 0 }],
            by_os: [{ name: 'iOS 26', events: 2, failed: 1 }],
            by_app_version: [{ name: '1.0', events: 2, failed: 1 }] },
          risk: { threshold: 20, instances: 2, sampled: 1, spread: [] } }
        """
}
