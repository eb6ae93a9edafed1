import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkServer

struct GuardListTests {
    private func list(at service: TestService, key: String) async throws -> RawReply {
        try await RawSocket.request(
            "GET", "/v1/guards", port: service.server.privateAddress.port, headers: ["Authorization: Bearer \(key)"])
    }

    @Test func eachGuardHasItsSettingsAndItsRuleInThePolicy() async throws {
        try await TestService.run { settings in
            var pay = Guard(level: .assertion)
            pay.body = .forwarded
            pay.kinds.insert(.debug)
            pay.defaultMode = .observe
            settings.rules.guards = ["token": Guard(level: .token), "pay": pay]
        } test: { service in
            try await service.setPolicy("{ guards: { token: { enforce_percent: 10, enforce_only: ['replayed'] } } }")
            let keyID = try #require(await service.apps.publishedKeys().keys.first?.kid)
            let expected = """
                { "test_root": true, "key_ids": ["\(keyID)"], "guards": {
                  "pay": { "level": "assertion", "apps": ["\(appID)"], "kinds": ["debug", "production"],
                           "enforcement": { "mode": "observe", "enforce_percent": 100 } },
                  "token": { "level": "token", "apps": ["\(appID)"], "kinds": ["production"],
                             "enforcement": { "mode": "enforce", "enforce_percent": 10, "enforce_only": ["replayed"] } } } }
                """
            let reply = try await list(at: service, key: adminKey)
            #expect(try JSONValue(parsing: reply.body) == JSONValue(parsing: expected.bytes))
            #expect(try await list(at: service, key: "wrong").headers["hallmark-error"] == "unauthorized")
        }
    }
}
