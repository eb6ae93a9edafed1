import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkTesting

/// One phone's requests to a service.
struct GrantFlow {
    static let defaultService = "http://\(Settings().listen)"

    private let arguments: Arguments
    private let phone: SelectedPhone
    private let service: String?
    private let signals: [String]
    private let flaws: [Flaw]
    private let androidFlaws: [AndroidFlaw]

    /// `--flaw` may name one of the flaws for the phone's platform.
    init(_ arguments: Arguments, flaws: [Flaw] = [], androidFlaws: [AndroidFlaw] = []) throws {
        self.arguments = arguments
        self.flaws = flaws
        self.androidFlaws = androidFlaws
        phone = try SelectedPhone(arguments)
        service = try arguments.parsed("url", as: "a URL such as \(Self.defaultService)", ServiceURL.init(validating:))?
            .text
        signals = arguments.all("signal")
        // A wrong name is reported before the service is called.
        _ = try arguments.flaw(among: Set(flaws.map(\.name) + androidFlaws.map(\.name)).sorted())
    }

    /// Registering a known key counts as a renewal, so this works whether or not the phone is enrolled.
    func token() async throws -> String {
        try await send(.register).mapError(\.namingItsCode).get().token
    }

    func headers(for request: APIRequest, at level: Guard.Level) async throws -> [(String, String)] {
        let token = if let given = arguments["token"] { given.trimmed } else { try await token() }
        switch level {
        case .token:
            return [(HeaderName.token, token)]
        case .proof:
            guard let key = try phone.use({ $0.app.authKey }) else {
                throw UsageError("This phone has no auth key to make a proof with.")
            }
            return [(HeaderName.token, token), (HeaderName.proof, try request.proof(by: key, token: token))]
        case .assertion:
            let challenge = try await connection().client.challenge()
            let assertion = try phone.use { try $0.app.assertion(for: request, challenge: challenge) }
            return [(HeaderName.assertion, assertion), (HeaderName.token, token)]
        }
    }

    /// As the SDKs do, this calls the service only if the phone has no attestation for the server.
    func clientAttestationHeaders(for server: String, challenge: String?, forceNew: Bool) async throws -> [String:
        String]
    {
        var wallet = try phone.use { try $0.wallets[server] ?? EmulatedWallet() }
        if !forceNew, let headers = try wallet.headers(for: server, challenge: challenge, at: Date()) { return headers }
        _ = try await token()
        let (service, client) = try connection()
        let ownChallenge = try await client.challenge()
        let request = try phone.use {
            try $0.app.clientAttestationRequest(for: wallet.key, service: service, challenge: ownChallenge)
        }
        do {
            let reply = try await client.send(request, as: ClientAttestationReply.self)
            wallet.attestation = reply.clientAttestation
            wallet.expiresAt = Date().unixSeconds + Int64(min(reply.expiresIn, 86_400))
        } catch let problem as Problem {
            throw problem.namingItsCode
        }
        try phone.use { $0.wallets[server] = wallet }
        guard let headers = try wallet.headers(for: server, challenge: challenge, at: Date()) else {
            throw Problem(.malformed, "The service's attestation has already expired. Check its clock.")
        }
        return headers
    }

    private func connection() throws -> (service: String, client: ServiceClient) {
        let service = try phone.use { self.service ?? $0.service ?? Self.defaultService }
        guard let base = URL(string: service) else { throw UsageError("\(service.quoted) is not a URL. Give --url.") }
        return (service, ServiceClient(base: base))
    }

    func send(_ type: TextType) async throws -> Result<Grant, Problem> {
        let (service, client) = try connection()
        do {
            let challenge = try await client.challenge()
            // The counter is saved before the request is sent, because a real phone never reuses one.
            let request = try phone.use { saved in
                saved.service = service
                return try makeRequest(type, from: &saved, service: service, challenge: challenge)
            }
            let grant = try await client.send(request)
            try phone.use { $0.enrolledWith = service }
            return .success(grant)
        } catch let problem as Problem {
            return .failure(problem)
        }
    }

    private func makeRequest(_ type: TextType, from saved: inout SavedPhone, service: String, challenge: String) throws
        -> GrantRequest
    {
        let isEnrolled = saved.enrolledWith == service
        let unread = UsageError(
            "This phone is enrolled, so the service would not read its attestation. Give a new --phone.")
        let account = arguments["account"]
        if account != nil, isEnrolled { throw unread }
        switch saved.app {
        case .apple(var app):
            let flaw = try arguments.flaw(among: flaws)
            if let flaw, !Flaw.ofAssertions.contains(flaw), isEnrolled { throw unread }
            app.signals = signals
            defer { saved.app = .apple(app) }
            return try type == .register
                ? app.registration(service: service, challenge: challenge, account: account, flaw: flaw)
                : app.renewal(service: service, challenge: challenge, flaw: flaw)
        case .android(var app):
            let flaw = try arguments.flaw(among: androidFlaws)
            app.signals = signals
            if type == .register {
                if let flaw, !AndroidFlaw.ofSignatures.contains(flaw), isEnrolled { throw unread }
                return try app.registration(service: service, challenge: challenge, account: account, flaw: flaw)
            }
            return try arguments.has("fresh-facts")
                ? app.renewalWithFreshFacts(service: service, challenge: challenge, flaw: flaw)
                : app.renewal(service: service, challenge: challenge, flaw: flaw)
        }
    }
}

extension Problem {
    fileprivate var namingItsCode: Problem { Problem(code, "Refused: \(code). \(detail)") }
}
