import Foundation
import HallmarkAndroid
import HallmarkApple
import HallmarkCore
import HallmarkCrypto
import HallmarkDeviceCheck
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkStorage
import HallmarkTestSupport
import HallmarkTesting
import HallmarkVerifier
import Testing

let serviceURL = "https://attest.example.com"
let secretText = "a master secret of at least 32 characters"

/// The real core on a real database, with a clock that the test moves.
struct Harness: Sendable {
    let folder: TemporaryFolder
    let clock: TestClock
    let store: SQLStore
    let events = EventRecorder()
    let service: Components

    /// With `earlier`, a restart or a replica of that one. Waiting for other replicas takes no time, unless `sleepsOnClock`.
    init(
        over earlier: Harness? = nil, in given: TemporaryFolder? = nil, store opened: SQLStore? = nil,
        secret: String = secretText, newSecret: String? = nil,
        roots: TrustRoots = testRoots,
        clock: TestClock = TestClock(), apple: (any AppleTransport)? = nil,
        provider: (any AttestationObjectProvider)? = nil, hsm: (any HSM)? = nil,
        sleepsOnClock: Bool = false, _ adjust: (inout ServiceRules) -> Void = { _ in }
    ) async throws {
        var rules = ServiceRules()
        rules.urls = [ServiceURL(serviceURL)]
        rules.apps = [AppleApp(id: appID)]
        adjust(&rules)
        folder = try given ?? earlier?.folder ?? TemporaryFolder()
        self.clock = earlier?.clock ?? clock
        store = try opened ?? SQLStore(path: folder["db"])
        service = try await Components(
            rules: rules, roots: roots,
            secrets: [secret, newSecret].compactMap { $0 }.map { try MasterSecret($0, source: "the test") },
            store: store, events: events,
            clock: { [clock = self.clock] in clock.now }, uptime: { [clock = self.clock] in clock.uptime },
            sleep: { [clock = self.clock] in if sleepsOnClock { clock.advance($0) } },
            appleTransport: apple, appleProvider: provider, hsm: hsm)
    }

    @discardableResult
    func sweep() async throws -> Int {
        var sweeper = service.makeSweeper(startingAt: Data())
        return try await sweeper.sweep()
    }

    func challenge() throws -> String { try service.grants.challenge().challenge }

    func send(_ request: GrantRequest) async -> Decision<Grant> {
        let body: Body = request.contentType == "application/jwt" ? .signed(request.body) : .bare(request.body)
        return switch request.path {
        case "/v1/apple/register": await service.grants.register(body)
        case "/v1/apple/delegate": await service.grants.delegate(body)
        case "/v1/android/register": await service.androidGrants.register(body)
        case "/v1/android/renew": await service.androidGrants.renew(body)
        default: await service.grants.renew(body)
        }
    }

    func register(_ app: inout EmulatedApp, _ flaw: Flaw? = nil) async throws -> Decision<Grant> {
        try await send(app.registration(service: serviceURL, challenge: challenge(), flaw: flaw, at: clock.now))
    }

    func renew(_ app: inout EmulatedApp, _ flaw: Flaw? = nil, counter: UInt32? = nil, challenge: String? = nil)
        async throws -> Decision<Grant>
    {
        if let counter { app.phone.counter = counter &- 1 }
        return try await send(app.renewal(service: serviceURL, challenge: challenge ?? self.challenge(), flaw: flaw))
    }

    func enrolled(_ app: EmulatedApp = newApp()) async throws -> EmulatedApp {
        var app = app
        try await register(&app).granted()
        return app
    }

    /// A bare registration, with its fields as the test wants them.
    func register(_ app: inout EmulatedApp, challenge: String? = nil, _ change: (inout RegisterRequest) throws -> Void)
        async throws -> Decision<Grant>
    {
        let made = try app.registration(service: serviceURL, challenge: challenge ?? self.challenge(), at: clock.now)
        var request = try JSON.decode(RegisterRequest.self, from: made.body, name: "It")
        try change(&request)
        return try await service.grants.register(.bare(JSON.encode(request)))
    }

    /// A bare renewal that signs whatever `change` makes of its text.
    func renew(_ app: inout EmulatedApp, signing change: (String) -> String) async throws -> Decision<Grant> {
        let made = try app.renewal(service: serviceURL, challenge: challenge())
        let text = try change(JSON.decode(RenewRequest.self, from: made.body, name: "It").assertionData)
        let request = RenewRequest(
            assertionData: text, assertion: try app.phone.assert(clientDataHash: sha256(text.bytes)))
        return try await service.grants.renew(.bare(JSON.encode(request)))
    }
}

extension Components {
    var publishedKeys: JWKSet { config.publishedKeys(at: clock()) }
}

extension Decision {
    var problem: Problem? { if case .failure(let problem) = result { problem } else { nil } }

    var outcome: String { problem?.code.rawValue ?? "granted" }

    @discardableResult
    func granted() throws -> TokenClaims where Value == Grant {
        try JSON.decode(TokenClaims.self, from: JWS(parsing: result.get().token.bytes, name: "It").payload, name: "It")
    }

    func refused(
        _ code: String, _ action: Action, saying words: String = "", sourceLocation: SourceLocation = #_sourceLocation
    ) {
        #expect(outcome == code && problem?.action == action, "\(result)", sourceLocation: sourceLocation)
        #expect(words.isEmpty || problem?.detail.contains(words) == true, "\(result)", sourceLocation: sourceLocation)
    }
}

extension String {
    func with(_ old: String, as new: String) -> String { replacingOccurrences(of: old, with: new) }
}
