import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkTesting
import Testing

@Suite(.enabled(if: Tools.python != nil, "Python is not installed."))
struct OpenAPITests {
    @Test func itDescribesEveryRouteAndWhatEachReallySays() async throws {
        let shell = Shell()
        try await TestService.run(apple: StandInApple(authority: authority, key: appleKey)) { settings in
            settings.newSecret = Secret(String(repeating: "n", count: 32))
            settings.rules.androidApps = [.example(withPlayIntegrity: true)]
            settings.rules.oauthClients[androidAppID] = OAuthClient(id: "wallet")
            settings.rules.guards["pay"] = Guard(.assertion)
            settings.rules.routes = [
                GuardRoute(path: try #require(PathPattern("/open")), guardName: nil),
                GuardRoute(path: try #require(PathPattern("/me")), guardName: "token"),
            ]
        } test: { service in
            var tour = Tour(service: service)
            try await tour.listRoutes()
            try await tour.visitEveryRoute()
            try shell.folder.write(
                JSON.encode(["routes": JSONValue.list(tour.routes), "exchanges": .list(tour.exchanges)]),
                to: "recording")
        }
        func check(after edit: String) async throws -> Shell.Result {
            try await shell.run(
                """
                sed '\(edit)' '\(projectFolder.path)/docs/openapi.yaml' > api.yaml
                '\(Tools.python ?? "")' '\(projectFolder.path)/Tests/check_openapi.py' api.yaml recording
                """)
        }
        let result = try await check(after: "")
        #expect(result.status == 0, "\(result)")
        let spoilt = try await check(after: "s|/readyz|/ready|; /has_auth_key/d").output
        #expect(
            ["/readyz is not described", "/ready does not exist", "'has_auth_key' was unexpected"].allSatisfy(
                spoilt.contains), "\(spoilt)")
    }
}

/// Calls a real service, and records what was said.
private struct Tour {
    let service: TestService
    var routes: [JSONValue] = []
    var exchanges: [JSONValue] = []

    private var ports: [String: UInt16] {
        ["public": service.server.address.port, "private": service.server.privateAddress.port]
    }

    /// A listener names its paths in a 404, and a path names its methods in a 405.
    mutating func listRoutes() async throws {
        for (listener, port) in ports {
            let detail =
                try await JSONValue(parsing: RawSocket.request("GET", "/none", port: port).body)["detail"]?.text ?? ""
            for path in detail.dropLast().split(whereSeparator: ", ".contains).filter({ $0.hasPrefix("/") }) {
                let allowed =
                    try await RawSocket.request("TRACE", String(path), port: port).headers["allow"] ?? "GET, POST"
                routes += allowed.components(separatedBy: ", ").filter { $0 != "HEAD" }.map {
                    .string("\(listener) \($0) \(path)")
                }
            }
        }
    }

    mutating func visitEveryRoute() async throws {
        var (app, bare) = (newApp(withAuthKey: true), newApp())
        let url = service.server.url
        let challenge = try await call("public POST /v1/challenge")["challenge"]?.text ?? ""
        let token = try await send(app.registration(service: url, challenge: challenge))["token"]?.text ?? ""
        try await send(bare.registration(service: url, challenge: challenge))
        try await send(bare.renewal(service: url, challenge: challenge))
        try await send(bare.renewal(service: url, challenge: service.apps.challenge()))
        try await send(app.delegation(service: url, challenge: service.apps.challenge()))
        try await call("public GET /v1/config", query: "bundle_id=a&os_version=1&app_version=2")
        try await call("public GET /.well-known/jwks.json")
        try await call("public GET /.well-known/openid-configuration")
        let event = DeviceReport.Event(stage: "attest", outcome: "failed", code: "a", milliseconds: 1, keyHash: "b")
        try await call("public POST /v1/reports", DeviceReport(bundleID: "a", device: app.device, events: [event]))
        let secret =
            try await call("private POST /v1/admin/debug-secrets", ["app_id": appID, "name": "a"])["secret"]?.text ?? ""
        try await call(
            "public POST /v1/debug", DebugRequest(secret: secret, authKey: app.authKey.map { JWK(point: $0.point) }))

        let assertion = try app.assertion(for: APIRequest(method: "GET", url: "https://a/"), challenge: challenge)
        for _ in 0..<2 {
            let request = [
                "method": "GET", "url": "https://a/", "body_sha256": sha256(Data()).base64URL, "assertion": assertion,
                "account": "a",
            ]
            try await call("private POST /v1/verify/{guard}", request, name: "pay")
        }
        for (method, name) in [("GET", "token"), ("POST", "token"), ("GET", "pay")] {
            try await call("private \(method) /v1/check/{guard}", name: name, headers: ["Hallmark-Token: \(token)"])
        }
        try await visitChecksByRoutes(token: token)
        let own = ["key_id": bare.phone.keyID, "client_data_hash": Data(count: 32)]
        try await call(
            "private POST /v1/attestations",
            own.merging(["attestation": bare.phone.attest(clientDataHash: Data(count: 32))]) { $1 })
        try await call(
            "private POST /v1/assertions",
            own.merging(["assertion": bare.phone.assert(clientDataHash: Data(count: 32))]) { $1 })
        try await call(
            "public POST /v1/apple/device-check",
            DeviceCheckRequest(
                bundleID: "com.example.app", deviceToken: authority.deviceToken(for: "a"), device: app.device))
        for route in ["validate", "query", "claim", "claim", "update"] {
            var request = BitsRequest(deviceToken: try authority.deviceToken(for: "a"))
            (request.bit, request.bit1) = (route == "claim" ? 0 : nil, route == "update" ? true : nil)
            try await call("private POST /v1/device-check/\(route)", request)
        }
        try await visitAsAndroid()
        try await administer(app.instanceID.hex)
        try await service.server.writeStatistics()
        try await call("private GET /v1/admin/overview", query: "range=day")
        let pasted = try bare.phone.attest(clientDataHash: sha256("a".bytes)).base64URL
        try await call("private POST /v1/admin/inspect", ["evidence": pasted, "app_id": "A.b", "challenge": "a"])
        for path in ["/healthz", "/servingz", "/readyz", "/metrics", "/console", "/console/", "/console/{file}"] {
            try await call("private GET \(path)", name: "app.js")
        }
    }

    private mutating func visitAsAndroid() async throws {
        var app = newAndroidApp()
        app.playIntegrityToken = { try standInPlay.token(for: androidPackage, nonce: $0, at: Date()) }
        let url = service.server.url
        try await send(app.registration(service: url, challenge: service.apps.challenge()))
        try await send(app.renewalWithFreshFacts(service: url, challenge: service.apps.challenge()))
        let request = try await AnyEmulatedApp.android(app)
            .clientAttestationRequest(for: PrivateKey(), service: url, challenge: service.apps.challenge())
        let attestation = try await send(request)["client_attestation"]?.text ?? ""
        let status = try JSONValue(parsing: JWS(parsing: attestation.bytes, name: "It").payload)["status"]
        let list = status?["status_list"]?["uri"]?.text?.components(separatedBy: "/").last ?? ""
        try await call("public GET /v1/status-lists/{id}", name: list)
        try await call("private GET /v1/admin/instances/{id}", name: app.instanceID.hex)
        try await call("private GET /v1/admin/overview", query: "platform=android")
        let chain = try JSON.text(["chain": app.phone.makeKey(challenge: Data()).chain])
        try await call(
            "private POST /v1/admin/inspect", ["evidence": chain, "signers": TestAndroidPhone.defaultSigner.hex])
    }

    private mutating func visitChecksByRoutes(token: String) async throws {
        for name in ["open", "me", "none"] {
            try await call("private POST /v1/verify", ["method": "GET", "url": "https://a/\(name)", "token": token])
            let headers = ["Hallmark-Token: \(token)", "X-Forwarded-Method: GET", "X-Forwarded-Uri: /\(name)"]
            for method in ["GET", "POST"] {
                try await call("private \(method) /v1/check", headers: headers)
                try await call("private \(method) /v1/check-envoy/{path}", name: name, headers: headers)
            }
        }
    }

    private mutating func administer(_ id: String) async throws {
        let policy = ["minimum_os_version": "99"]
        try await call("private POST /v1/admin/policy/preview", policy, query: "active_days=1")
        try await call("private PUT /v1/admin/policy", policy, query: "force=true&note=a")
        try await call("private GET /v1/admin/policy")
        try await call("private GET /v1/admin/policy/versions", query: "limit=1&before=5")
        try await call("private GET /v1/admin/policy/versions/{version}", name: "1")
        try await call("private GET /v1/admin/instances", query: "limit=1")
        try await service.server.writeStatistics()
        try await call("private GET /v1/admin/caller")
        try await call("private GET /v1/admin/flagged")
        for format in ["csv", "jsonl"] { try await call("private GET /v1/admin/instances", query: "format=\(format)") }
        for action in ["revoke", "unrevoke"] {
            try await call("private POST /v1/admin/bulk/\(action)", BulkRequest(instanceIDs: [id], reason: "a"))
        }
        for action in ["ban", "erase", "unban"] {
            try await call("private POST /v1/admin/accounts/\(action)", ["account": "b"])
        }
        try await call("private GET /v1/admin/accounts", query: "account=b")
        for route in [
            "GET /v1/admin/instances/{id}/activity", "GET /v1/admin/instances/{id}/timeline",
            "GET /v1/admin/instances/{id}", "POST /v1/admin/instances/{id}/untie",
            "POST /v1/admin/instances/{id}/unrevoke", "POST /v1/admin/instances/{id}/revoke",
            "DELETE /v1/admin/instances/{id}",
        ] {
            try await call("private \(route)", name: id)
        }
        try await call("private POST /v1/admin/policy/rollback", query: "version=0")
        let key = try await call("private POST /v1/admin/keys", ["name": "a", "role": "backend"])["id"]?.text ?? ""
        try await call("private GET /v1/admin/keys")
        try await call("private DELETE /v1/admin/keys/{id}", name: key)
        try await call("private POST /v1/admin/rotate/signing-key", query: "leaked=false")
        try await call("private POST /v1/admin/rotate/master-secret")
        try await call("private GET /v1/admin/audit")
        try await call("private GET /v1/revocations")
        try await call("private GET /v1/guards")
    }

    @discardableResult
    private mutating func send(_ request: GrantRequest) async throws -> JSONValue {
        try await record("public POST \(request.path)", body: request.body, type: request.contentType)
    }

    /// A private route is tried with no key too.
    @discardableResult
    private mutating func call(
        _ route: String, _ body: (any Encodable)? = nil, name: String = "", query: String = "", headers: [String] = []
    ) async throws -> JSONValue {
        let bytes = try body.map { try JSON.encode($0) } ?? Data()
        if route.hasPrefix("private") {
            try await record(route, body: bytes, name: name, query: query, headers: headers)
        }
        return try await record(
            route, body: bytes, name: name, query: query, headers: headers + ["Authorization: Bearer \(adminKey)"])
    }

    @discardableResult
    private mutating func record(
        _ route: String, body: Data, type: String = "application/json", name: String = "", query: String = "",
        headers: [String] = []
    ) async throws -> JSONValue {
        let words = route.components(separatedBy: " ")
        let path = words[2].replacingOccurrences(of: #"\{.*\}"#, with: name, options: .regularExpression)
        let reply = try await RawSocket.request(
            words[1], "\(path)?\(query)", port: ports[words[0]] ?? 0, headers: headers + ["Content-Type: \(type)"],
            body: body)
        exchanges.append(
            .object([
                "route": .string(route), "query": .string(query), "sent": .string(body.text),
                "sent_type": .string(type),
                "status": .number(Double(reply.status)), "headers": .object(reply.headers.mapValues(JSONValue.string)),
                "reply": .string(reply.body.text),
            ]))
        return (try? JSONValue(parsing: reply.body)) ?? .null
    }
}
