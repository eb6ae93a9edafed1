import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkHTTP
import HallmarkVerifier

/// What a backend calls with its key.
struct BackendRoutes: Sendable {
    let service: Components
    let isStopping: Locked<Bool>

    var endpoints: [Endpoint] {
        [
            route("/v1/attestations") { await service.submissions.attestation($0.request.body, from: $0.source) },
            route("/v1/assertions") { await service.submissions.assertion($0.request.body, from: $0.source) },
            route("/v1/device-check/validate") {
                try await service.bits.validate(bitsRequest(in: $0), from: $0.source)
            },
            route("/v1/device-check/query") { try await service.bits.query(bitsRequest(in: $0), from: $0.source) },
            // A write takes its turn through the database, and must release its lease however long that took.
            route("/v1/device-check/update") { try await service.bits.update(bitsRequest(in: $0), from: $0.source) }
                .withoutDeadline,
            route("/v1/device-check/claim") { try await service.bits.claim(bitsRequest(in: $0), from: $0.source) }
                .withoutDeadline,
            Endpoint("GET", "/v1/revocations") { call in
                _ = try await service.apiKeys.caller(of: call, needing: .backend)
                return try HTTPResponse(json: await service.revocations.page(after: call.parameter("after")))
            },
            Endpoint("GET", "/v1/guards", handle: listGuards),
        ]
    }

    /// This answers during a database outage too, so that a backend which starts then learns which guards observe.
    @Sendable private func listGuards(_ call: Call) async throws -> HTTPResponse {
        DatabaseDeadline.shortenForObserving()
        _ = try await service.apiKeys.caller(of: call, needing: .backend, isTokenLevel: true)
        let config = (try? await service.config.current(at: service.clock())) ?? service.config.lastKnown
        return try HTTPResponse(
            json: GuardList(service.rules.guards, apps: service.apps, config: config, at: service.clock()))
    }

    /// No update starts while the service is stopping, because there might be no time left to reply.
    private func bitsRequest(in call: Call) throws -> BitsRequest {
        let given = try call.body(BitsBody.self)
        var bits = BitsRequest(
            deviceToken: try BinaryField.deviceToken.read(given.deviceToken, label: "The body: device_token"))
        bits.bit0 = given.bit0
        bits.bit1 = given.bit1
        bits.bit = given.bit
        bits.isAbandoned = { isStopping.withLock { $0 } || call.request.isAbandoned() }
        return bits
    }

    private func route<Value: Encodable>(
        _ path: String, decide: @escaping @Sendable (Call) async throws -> Decision<Value>
    ) -> Endpoint {
        Endpoint("POST", path) { call in
            _ = try await service.apiKeys.caller(of: call, needing: .backend)
            return try await HTTPResponse(decide(call))
        }
    }
}

private struct BitsBody: Decodable {
    let deviceToken: JSONValue
    let bit0: Bool?
    let bit1: Bool?
    let bit: Int?

    private enum CodingKeys: String, CodingKey {
        case bit0, bit1, bit
        case deviceToken = "device_token"
    }
}
