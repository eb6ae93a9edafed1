import Foundation
import HallmarkAndroid
import HallmarkApple
import HallmarkCore
package import HallmarkHTTP
import HallmarkWire

/// What apps call.
package struct PublicRoutes: Sendable {
    private let service: Components
    private let telemetry: Telemetry
    private let addresses: AddressLimits

    private static let keyCacheSeconds = 300

    package init(service: Components, settings: Settings = Settings(), telemetry: Telemetry) {
        self.service = service
        self.telemetry = telemetry
        addresses = AddressLimits(
            perSecond: settings.requestsPerAddress, trustedProxies: settings.trustedProxies, clock: service.clock)
    }

    package var responder: any HTTPResponder { router }

    var router: Router {
        let grants = service.grants
        let android = service.androidGrants
        let endpoints = [
            Endpoint("POST", Route.challenge) { _ in try HTTPResponse(json: grants.challenge()) }.quick,
            grant(Route.renew) { await grants.renew(Body($0.request), from: $0.source) }.quick,
            registration(Route.register) { await grants.register(Body($0.request), from: $0.source) },
            grant(Route.androidRenew) { await android.renew(Body($0.request), from: $0.source) }.quick,
            registration(Route.androidRegister) { await android.register(Body($0.request), from: $0.source) },
            grant(Route.delegate) { await grants.delegate(Body($0.request), from: $0.source) },
            grant(Route.deviceCheck) { await service.deviceCheckGrants.grant($0.request.body, from: $0.source) },
            grant(Route.debug) { await grants.debug($0.request.body, from: $0.source) },
            Endpoint("POST", Route.clientAttestations) {
                try HTTPResponse(await service.clientAttestations.attest(Body($0.request), from: $0.source))
            },
            Endpoint("GET", Route.statusLists + "{id}") { call in
                let headers: HTTPHeaders = [
                    "Content-Type": MediaType.statusList, "Access-Control-Allow-Origin": "*",
                    "Cache-Control": "public, max-age=\(TokenStatusLists.cacheSeconds)",
                ]
                let list = try await service.tokenStatusLists.signedList(named: call.name)
                return HTTPResponse(status: 200, headers: headers, body: Data(list.utf8))
            },
            Endpoint("GET", Route.config) { call in
                let query = Query(call.request.query)
                return try HTTPResponse(
                    json: service.sdk.configuration(
                        platform: Platform(field: query.value(of: "platform")), bundleID: query.value(of: "bundle_id"),
                        osVersion: query.value(of: "os_version"),
                        appVersion: query.value(of: "app_version")))
            },
            Endpoint("POST", Route.reports) { call in
                let report = try call.body(DeviceReport.self)
                try report.validate()
                if !report.events.isEmpty { telemetry.record(Event(.deviceReport(report), requestID: call.id)) }
                return HTTPResponse(status: 202)
            },
            Endpoint("GET", Route.jwks) { _ in
                try HTTPResponse(
                    json: service.config.publishedKeys(at: service.clock()),
                    cacheControl: "public, max-age=\(Self.keyCacheSeconds)")
            },
            Endpoint("GET", Route.discovery) { _ in
                try HTTPResponse(
                    json: DiscoveryDocument(issuer: service.rules.urls[0]),
                    cacheControl: "public, max-age=\(Self.keyCacheSeconds)")
            },
        ]
        return Router(endpoints: endpoints, telemetry: telemetry, deadline: service.deadline, addresses: addresses)
    }

    /// A registration costs ten times as much as a renewal. It has its own, lower capacity, so a flood fills only that.
    private func registration(_ path: String, decide: @escaping @Sendable (Call) async -> Decision<Grant>) -> Endpoint {
        var endpoint = grant(path, decide: decide)
        endpoint.cost = 10
        endpoint.capacity = 256
        return endpoint
    }

    private func grant(
        _ path: String, decide: @escaping @Sendable (Call) async -> Decision<Grant>
    ) -> Endpoint {
        Endpoint("POST", path) { call in
            let decision = await decide(call)
            if case .failure(let problem) = decision.result, problem.action == .reattest {
                addresses.chargeForReattest(call)
            }
            return try HTTPResponse(decision)
        }
    }
}

extension Body {
    fileprivate init(_ request: HTTPRequest) {
        let type = request.headers.values(of: "Content-Type").first
        let isSigned = type == MediaType.jwt || type?.prefix { $0 != ";" }.trimmed.lowercased() == MediaType.jwt
        self = isSigned ? .signed(request.body) : .bare(request.body)
    }
}
