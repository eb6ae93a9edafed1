import Foundation
import HallmarkCore
import HallmarkHTTP
import HallmarkVerifier

/// `/v1/check`, which a proxy asks about each request before passing it on.
struct ForwardAuth: Sendable {
    let guards: GuardService
    let apiKeys: APIKeyVerifier
    let trustedProxies: [IPRange]

    var endpoint: Endpoint {
        var endpoint = Endpoint(nil, "/v1/check/{guard}", bodyLimit: Limits.forwardedBody, handle: answer)
        endpoint.takesMorePath = true
        endpoint.refuse = refuse
        return endpoint.quick
    }

    @Sendable func answer(_ call: Call) async -> HTTPResponse {
        guards.limitWaiting(atGuard: call.name)
        do {
            try await authenticateProxy(of: call)
            let source = call.forwardedSource(behind: trustedProxies)
            return Self.reply(await guards.check(try guardRequest(in: call), atGuard: call.name, from: source))
        } catch {
            return refuse(call, for: error as? Problem ?? .unavailable)
        }
    }

    func authenticateProxy(of call: Call) async throws {
        if call.request.peer?.isLoopback == true { return }
        _ = try await apiKeys.caller(
            holding: call.header(HeaderName.key), needing: .backend, sentAs: HeaderName.key,
            isTokenLevel: guards.resolver.isTokenLevel(call.name))
    }

    func isProxyKnown(_ call: Call) -> Bool {
        call.request.peer?.isLoopback == true || apiKeys.wasLastKnownKey(try? call.header(HeaderName.key))
    }

    @Sendable func refuse(_ call: Call, for problem: Problem) -> HTTPResponse {
        let isProxyKnown = self.isProxyKnown(call)
        let source = isProxyKnown ? call.forwardedSource(behind: trustedProxies) : call.source
        return Self.reply(
            guards.refuseCheck(atGuard: call.name, for: problem, isProxyKnown: isProxyKnown, from: source))
    }

    private func guardRequest(in call: Call) throws -> GuardRequest {
        let rule = try guards.resolver.guardNamed(call.name)
        guard (call.isFromEnvoy ?? rule.isBehindEnvoy) || call.morePath.isEmpty else {
            throw Problem(.notFound, "A path may follow the guard's name only if the guard has proxy: \"envoy\".")
        }
        let evidence = try Evidence(
            token: call.header(HeaderName.token), proof: call.header(HeaderName.proof),
            assertion: call.header(HeaderName.assertion))
        return GuardRequest(evidence: evidence, request: { try call.forwardedRequest(for: rule) })
    }

    /// Every header is always set, so that a proxy which copies them overwrites any that the client forged.
    private static func reply(_ enforcement: Enforcement) -> HTTPResponse {
        var response = HTTPResponse(status: 200, headers: ["Cache-Control": "no-store"])
        var headersToAdd = HeaderName.ofVerdict
        if var problem = enforcement.refusal {
            // nginx turns any other status into a 500 with no details.
            problem.status = problem.status >= 500 ? 503 : 403
            response = HTTPResponse(problem)
            headersToAdd.removeAll { !response.headers.values(of: $0).isEmpty }
        }
        for name in headersToAdd { response.headers.add(name, value(of: name, for: enforcement.result) ?? "none") }
        return response
    }

    private static func value(of header: String, for result: Result<Verdict, Problem>) -> String? {
        switch (result, header) {
        case (.success, HeaderName.verdict): "valid"
        case (.success(let verdict), HeaderName.instance): verdict.instanceID
        case (.success(let verdict), HeaderName.kind): verdict.kind.rawValue
        case (.success(let verdict), HeaderName.flags):
            verdict.flags.isEmpty ? nil : verdict.flags.joined(separator: ",")
        case (.success(let verdict), HeaderName.bodyHash): verdict.bodyHash?.base64URL
        case (.failure(let problem), HeaderName.verdict): problem.code.verdict
        case (.failure(let problem), HeaderName.error): problem.code.rawValue
        case (.failure(let problem), HeaderName.action): problem.action.rawValue
        default: nil
        }
    }
}
