import Foundation
import HallmarkCore
import HallmarkHTTP
import HallmarkVerifier

/// What an operator calls with a key. Each route names the least role that may call it.
struct AdminRoutes: Sendable {
    let service: Components

    var endpoints: [Endpoint] { policy + instances + accounts + keys + [audit] + console }

    private var console: [Endpoint] {
        [
            route("GET", "overview", for: .viewer) { admin, call in
                guard let range = StatisticsRange(rawValue: try call.parameter("range") ?? "hour") else {
                    throw Problem(.malformed, "range must be hour, day, week or month.")
                }
                let platform = try call.parameter("platform").map { name in
                    guard let platform = StatisticsPlatform(rawValue: name) else {
                        throw Problem(.malformed, "platform must be apple, android or unknown.")
                    }
                    return platform
                }
                return try HTTPResponse(json: await admin.overview.overview(of: range, on: platform))
            },
            route("GET", "caller", for: .viewer) { admin, _ in
                try HTTPResponse(json: ["key": admin.session.caller.label, "role": admin.session.caller.role.rawValue])
            },
            route("POST", "inspect", for: .viewer, bodyLimit: EvidenceCase.sizeLimit) { _, call in
                let statusList = service.config.lastKnown.statusList
                return try HTTPResponse(
                    json: InspectorReply(
                        to: call.body([String: JSONValue].self), roots: service.roots,
                        statusList: statusList.count > 0 ? statusList : nil, now: service.clock()))
            },
        ]
    }

    private var policy: [Endpoint] {
        [
            route("GET", "policy", for: .viewer) { admin, _ in
                let text = try await admin.policy.text()
                return try HTTPResponse(json: await admin.policy.document(of: text)).tagged(text.version)
            },
            route("PUT", "policy", for: .admin, bodyLimit: Limits.policy) { admin, call in
                let record = try await admin.policy.apply(
                    policy: call.request.body, replacing: Self.expectedVersion(in: call), force: call.isSet("force"),
                    note: call.parameter("note") ?? "")
                return try HTTPResponse(json: record).tagged(record.version)
            },
            route("POST", "policy/preview", for: .viewer, bodyLimit: Limits.policy) { admin, call in
                try HTTPResponse(
                    json: await admin.policy.preview(
                        policy: call.request.body, activeDays: call.number("active_days", in: 1...36_500) ?? 30))
            },
            route("POST", "policy/rollback", for: .admin) { admin, call in
                let record = try await admin.policy.rollBack(
                    to: call.number("version", in: 0...Int(Int32.max)), replacing: Self.expectedVersion(in: call),
                    force: call.isSet("force"))
                return try HTTPResponse(json: record).tagged(record.version)
            },
            route("GET", "policy/versions", for: .viewer) { admin, call in
                try HTTPResponse(json: [
                    "versions": await admin.policy.history(before: Self.before(in: call), limit: Self.limit(in: call))
                ])
            },
            route("GET", "policy/versions/{version}", for: .viewer) { admin, call in
                guard call.name == "current" || Int32(call.name) != nil else {
                    throw Problem(.malformed, "A version is a whole number, or the word current.")
                }
                return try HTTPResponse(json: await admin.policy.text(version: Int(call.name)))
            },
        ]
    }

    private var keys: [Endpoint] {
        [
            route("GET", "keys", for: .viewer) { admin, _ in try HTTPResponse(json: ["keys": await admin.keys.list()])
            },
            route("POST", "keys", for: .admin) {
                try HTTPResponse(json: await $0.keys.createKey($1.body(KeyRequest.self)))
            },
            route("DELETE", "keys/{id}", for: .admin) { try HTTPResponse(json: await $0.keys.revokeKey(id: $1.name)) },
            route("POST", "debug-secrets", for: .admin) { admin, call in
                var request = try call.body(KeyRequest.self)
                request.role = .debug
                return try HTTPResponse(json: await admin.keys.createKey(request))
            },
            route("POST", "rotate/signing-key", for: .admin) {
                try HTTPResponse(json: ["keys": await $0.signingKeys.rotateSigningKey(atOnce: $1.isSet("leaked"))])
            },
            route("POST", "rotate/master-secret", for: .admin) { admin, _ in
                try HTTPResponse(json: ["keys": await admin.signingKeys.rotateMasterSecret()])
            },
        ]
    }

    func route(
        _ method: String, _ path: String, for role: AccessKey.Role, bodyLimit: Int? = nil,
        handle: @escaping @Sendable (AdminComponents, Call) async throws -> HTTPResponse
    ) -> Endpoint {
        Endpoint(method, "/v1/admin/\(path)", bodyLimit: bodyLimit) { call in
            let caller = try await service.apiKeys.caller(of: call, needing: role)
            return try await handle(service.admin(as: caller, requestID: call.id), call)
        }
    }

    static func limit(in call: Call) throws -> Int {
        try call.number("limit", in: 1...AdminSession.pageLimit) ?? 50
    }

    static func before(in call: Call) throws -> Int {
        try call.number("before", in: 1...Int(Int32.max)) ?? .max
    }

    private static func expectedVersion(in call: Call) throws -> Int? {
        guard let tag = try call.header("If-Match"), tag != "*" else { return nil }
        guard let version = Int(tag.trimmingCharacters(in: ["\""])) else {
            throw Problem(.malformed, "If-Match must be the ETag that GET gave, such as \"3\".")
        }
        return version
    }
}

extension HTTPResponse {
    fileprivate func tagged(_ version: Int) -> HTTPResponse {
        var response = self
        response.headers.add("ETag", "\"\(version)\"")
        return response
    }
}
