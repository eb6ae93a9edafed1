import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkHTTP
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkVerifier
import HallmarkWire
import Testing

/// An enrolled phone of either platform, with its first token.
final class Install {
    var app: AnyEmulatedApp
    var token = ""

    var id: String { app.instanceID.hex }

    init(_ app: AnyEmulatedApp) { self.app = app }
}

/// What the tests of limits and investigations do with a service.
extension Harness {
    func install(on platform: Platform = .apple, claiming account: String? = nil, _ given: EmulatedApp? = nil)
        async throws -> Install
    {
        let request: GrantRequest
        let install: Install
        if platform == .apple {
            var app = given ?? newApp(withAuthKey: true)
            request = try app.registration(service: serviceURL, challenge: challenge(), account: account, at: clock.now)
            install = Install(.apple(app))
        } else {
            let app = newAndroidApp()
            request = try app.registration(service: serviceURL, challenge: challenge(), account: account, at: clock.now)
            install = Install(.android(app))
        }
        install.token = (try? await send(request).result.get().token) ?? ""
        return install
    }

    /// Returns `granted` or the code.
    func renew(_ install: Install) async throws -> String {
        let decision = try await send(install.app.renewal(service: serviceURL, challenge: challenge()))
        if let grant = try? decision.result.get() { install.token = grant.token }
        return decision.outcome
    }

    func evidence(at level: Guard.Level, by install: Install) throws -> Evidence {
        switch level {
        case .token: Evidence(token: install.token)
        case .proof:
            try Evidence(
                token: install.token,
                proof: order.proof(by: #require(install.app.authKey), token: install.token, at: clock.now))
        case .assertion: try Evidence(assertion: install.app.assertion(for: order, challenge: challenge()))
        }
    }

    /// `valid` with any flags, or the code.
    @discardableResult
    func use(_ install: Install, at level: Guard.Level = .token, as account: String? = nil, from address: String? = nil)
        async throws -> String
    {
        try await use(evidence(at: level, by: install), at: level, as: account, from: address)
    }

    func use(_ evidence: Evidence, at level: Guard.Level, as account: String? = nil, from address: String? = nil) async
        -> String
    {
        var source = RequestSource()
        source.subscriber = address.flatMap { IPAddress($0) }?.subscriberBytes
        let seen = GuardedRequest(method: order.method, url: order.url, body: order.body)
        let request = GuardRequest(evidence: evidence, request: { seen }, account: account)
        switch await service.guards.verify(request, atGuard: level.rawValue, from: source).result {
        case .success(let verdict): return (["valid"] + verdict.flags).joined(separator: " ")
        case .failure(let problem): return problem.code.rawValue
        }
    }

    /// Does what the background jobs do within seconds.
    func settle() async throws {
        var job = service.makeUsageJob()
        try await job.storeDueCounts()
        for _ in 0..<2 { try await job.reviewFindings() }
    }

    func find(_ adjust: (inout InstanceSearch) -> Void) async throws -> Set<String> {
        var search = InstanceSearch()
        adjust(&search)
        return Set(try await admin.finder.search(search, limit: 100).instances.map(\.id))
    }

    func show(_ install: Install) async throws -> InstanceSummary {
        try await admin.instances.instance(named: install.id)
    }
}

func network(of address: String) -> Network { Network(subscriber: IPAddress(address)?.subscriberBytes) }
