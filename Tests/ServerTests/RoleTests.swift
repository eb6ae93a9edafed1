import Foundation
import HallmarkCore
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkServer

struct RoleTests {
    private static let open = ["/healthz", "/servingz", "/readyz", "/metrics", "/console", "/v1/check"]

    /// This states the rule a second time, by the route's path, so that a new route with the wrong role fails.
    private static func roles(for method: String, _ path: String) -> Set<AccessKey.Role> {
        guard path.hasPrefix("/v1/admin/") else { return [.admin, .backend] }
        if method == "GET" || path.hasSuffix("/preview") || path.hasSuffix("/inspect") {
            return [.admin, .investigator, .viewer]
        }
        let isAboutInstalls = ["instances/", "bulk/", "accounts/"].contains { path.hasPrefix("/v1/admin/\($0)") }
        return isAboutInstalls ? [.admin, .investigator] : [.admin]
    }

    @Test func everyRouteOpensToExactlyItsRoles() async throws {
        try await TestService.run(test: { service in
            let routes = PrivateRoutes(
                service: service.server.service, isStopping: Locked(false), telemetry: Telemetry(log: Log { _ in }))
            let endpoints = routes.router.endpoints.filter { endpoint in
                !Self.open.contains(where: endpoint.path.hasPrefix)
            }
            #expect(endpoints.count > 35)
            for role in AccessKey.Role.allCases {
                let key = try await service.makeKey(role)
                for endpoint in endpoints {
                    let method = endpoint.methods[0]
                    let reply = try await RawSocket.request(
                        method, endpoint.path.replacing(/\{\w+\}/, with: "token"),
                        port: service.server.privateAddress.port,
                        headers: ["Authorization: Bearer \(key)"])
                    let code = reply.headers["hallmark-error"].flatMap {
                        ["unauthorized", "forbidden"].contains($0) ? $0 : nil
                    }
                    let refusal = role == .debug ? "unauthorized" : "forbidden"
                    let expected = Self.roles(for: method, endpoint.path).contains(role) ? nil : refusal
                    #expect(code == expected, "\(role) at \(method) \(endpoint.path)")
                }
            }
        })
    }

    /// A caller on loopback needs no key at `/v1/check`, so this asks the verifier that the route uses.
    @Test(arguments: [AccessKey.Role.viewer, .investigator])
    func neitherNewRoleCountsAsAProxy(role: AccessKey.Role) async throws {
        try await TestService.run(test: { service in
            let (key, backend) = try await (service.makeKey(role), service.makeKey(.backend))
            let keys = service.server.service.apiKeys
            #expect(!keys.wasLastKnownKey(key) && keys.wasLastKnownKey(backend))
            let problem = await #expect(throws: Problem.self) {
                try await keys.caller(holding: key, needing: .backend, sentAs: "")
            }
            #expect(problem?.code == .forbidden)
        })
    }
}
