import Foundation
package import HallmarkCore
package import HallmarkHTTP
import HallmarkWire

/// What apps call.
package struct PublicRoutes: Sendable {
    let service: Service
    let trustedProxies: [IPRange]
    let log: Log

    private static let keyCacheSeconds = 300

    package init(service: Service, trustedProxies: [IPRange], log: Log) {
        self.service = service
        self.trustedProxies = trustedProxies
        self.log = log
    }

    package var responder: any HTTPResponder { Router(endpoints: endpoints, log: log) }

    private var endpoints: [Router.Endpoint] {
        [
            .init(method: "POST", path: Route.challenge) { _ in try HTTPResponse(json: service.challenge()) },
            .init(method: "POST", path: Route.register) {
                try await reply(to: $0, "register", with: service.register(Body($0)))
            },
            .init(method: "POST", path: Route.renew) {
                try await reply(to: $0, "renew", with: service.renew(Body($0)))
            },
            .init(method: "GET", path: Route.config) { _ in try HTTPResponse(json: RemoteConfiguration()) },
            .init(method: "POST", path: Route.reports) { try accept(report: $0) },
            .init(method: "GET", path: Route.jwks) { _ in
                try HTTPResponse(json: service.publishedKeys, cacheControl: "public, max-age=\(Self.keyCacheSeconds)")
            },
        ]
    }

    /// Anyone can send one, so only its failures are logged, in one line of bounded length.
    private func accept(report request: HTTPRequest) throws -> HTTPResponse {
        let report = try JSON.decode(DeviceReport.self, from: request.body, name: "The body")
        try report.validate()
        let failures = report.events.filter { $0.outcome != DeviceReport.Event.succeeded }
        if let last = failures.last {
            let kinds = Set(failures.map { "\($0.stage):\($0.code ?? $0.outcome)" }).sorted().prefix(8)
            log.record(
                "report",
                [
                    "bundle_id": report.bundleID, "model": report.device.model, "os_version": report.device.osVersion,
                    "app_version": report.device.appVersion, "failures": kinds.joined(separator: " "),
                    "key_hash": last.keyHash.map { String($0.prefix(16)) },
                ])
        }
        return HTTPResponse(status: 202)
    }

    private func reply(to request: HTTPRequest, _ event: String, with decision: Decision) throws -> HTTPResponse {
        var fields = [
            "key_hash": decision.notes.keyHash, "remark": decision.notes.remark,
            "address": request.clientAddress(behind: trustedProxies)?.description,
        ]
        defer { log.record(event, fields) }
        switch decision.result {
        case .success(let grant):
            fields["outcome"] = "granted"
            return try HTTPResponse(json: grant)
        case .failure(let problem):
            fields["outcome"] = problem.code.rawValue
            fields["detail"] = problem.detail
            return HTTPResponse(problem)
        }
    }
}

extension Body {
    fileprivate init(_ request: HTTPRequest) {
        let mediaType = request.headers.values(of: "Content-Type").first?.prefix { $0 != ";" }.trimmed.lowercased()
        self = mediaType == MediaType.jwt ? .signed(request.body) : .bare(request.body)
    }
}

extension HTTPRequest {
    /// Each proxy appends the address that it saw, so the list is believed from the right, as far as proxies are trusted.
    func clientAddress(behind proxies: [IPRange]) -> IPAddress? {
        var hops = headers.values(of: "X-Forwarded-For").flatMap { $0.split(separator: ",") }
        var address = peer
        while let known = address, proxies.contains(where: { $0.contains(known) }),
            let previous = hops.popLast().flatMap({ IPAddress($0.trimmed) })
        {
            address = previous
        }
        return address
    }
}
