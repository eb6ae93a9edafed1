import Foundation
import HallmarkWire

/// The app's side of the protocol with a Hallmark service.
struct ServiceConnection: AttestationRelyingParty, AssertionRelyingParty, ConfigurationProvider {
    private let url: URL
    private let app: AppInfo
    private let transport: any Transport
    private let clock: any ClientClock

    init(url: URL, options: Hallmark.Options) {
        self.url = url
        app = options.app
        clock = options.clock
        transport = options.transport ?? SessionTransport(session: options.session)
    }

    /// The service's URL with no trailing slash. Saved keys are named after it, so adding a slash must not change it.
    var name: String { url.absoluteString.hasSuffix("/") ? String(url.absoluteString.dropLast()) : url.absoluteString }

    func challenge() async throws -> ChallengeReply { try read(await call("POST", Route.challenge)) }

    func clientData(for key: AttestKey) async throws -> Data {
        try await JSON.encode(
            AttestationText(
                service: name, challenge: challenge().challenge, authKey: JWK(point: key.authPublicKey),
                account: key.account))
    }

    func enrol(_ key: AttestKey, attestation: Data, clientData: Data) async throws -> Hallmark.Token? {
        let request = try await RegisterRequest(
            keyID: Data(anyBase64: key.id), attestationData: String(decoding: clientData, as: UTF8.self),
            attestation: attestation,
            renewal: assertionRequest(.register, of: key))
        return try await grant(Route.register, request, signedBy: key)
    }

    func exchange(using key: AttestKey) async throws -> Hallmark.Token {
        try await grant(Route.renew, assertionRequest(.renew, of: key), signedBy: key)
    }

    func delegate(using key: AttestKey) async throws -> Hallmark.Token {
        let request = try await DelegateRequest(
            service: name, challenge: challenge().challenge, instanceID: key.instanceID)
        return try await grant(Route.delegate, request, signedBy: key)
    }

    func clientAttestation(for point: Data, using key: AttestKey) async throws -> (
        headers: ClientAttestationHeaders, lifetime: TimeInterval
    ) {
        let request = try await ClientAttestationRequest(
            service: name, challenge: challenge().challenge, instanceID: key.instanceID, key: JWK(point: point))
        let body = try signed(JSON.encode(request), by: key)
        let reply: ClientAttestationReply = try read(await call("POST", Route.clientAttestations, MediaType.jwt, body))
        guard let headers = try? ClientAttestationHeaders(attestation: reply.clientAttestation) else {
            throw UnusableReply(status: 200)
        }
        return (headers, TimeInterval(reply.expiresIn).clamped(to: 0...86_400))
    }

    func debugGrant(secret: String, authKey: Data) async throws -> Hallmark.Token {
        try await grant(Route.debug, DebugRequest(secret: secret, authKey: JWK(point: authKey)), signedBy: nil)
    }

    func deviceCheckGrant(deviceToken: Data) async throws -> Hallmark.Token {
        try await grant(
            Route.deviceCheck, DeviceCheckRequest(bundleID: app.bundleID, deviceToken: deviceToken, device: app.device),
            signedBy: nil)
    }

    func configuration() async throws -> RemoteConfiguration {
        // URLComponents would leave a + in a version as it is, and servers read that as a space.
        let unreserved = CharacterSet(
            charactersIn: "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~")
        let query = [
            ("bundle_id", app.bundleID), ("os_version", app.device.osVersion),
            ("app_version", app.device.appVersion ?? ""),
        ]
        .map { "\($0)=\($1.addingPercentEncoding(withAllowedCharacters: unreserved) ?? "")" }
        return try read(await call("GET", "\(Route.config)?\(query.joined(separator: "&"))"))
    }

    func report(_ events: [DeviceReport.Event]) async throws {
        let report = DeviceReport(bundleID: app.bundleID, device: app.device, events: events)
        _ = try await call("POST", Route.reports, MediaType.json, JSON.encode(report))
    }

    private func assertionRequest(_ type: TextType, of key: AttestKey) async throws -> RenewRequest {
        let signals = await key.signals()
        let text = try await JSON.text(
            AssertionText(
                type, service: name, challenge: challenge().challenge,
                instanceID: type == .renew ? key.instanceID : nil,
                device: app.device, signals: signals))
        return RenewRequest(assertionData: text, assertion: try await key.assertion(over: Data(text.utf8)))
    }

    private func grant(_ path: String, _ request: some Encodable, signedBy key: AttestKey?) async throws
        -> Hallmark.Token
    {
        var body = try JSON.encode(request)
        if let key { body = try signed(body, by: key) }
        let requestedAt = clock.now
        let grant: Grant = try read(await call("POST", path, key == nil ? MediaType.json : MediaType.jwt, body))
        guard grant.expiresIn > 0 else { throw UnusableReply(status: 200) }
        guard !grant.token.isEmpty else { throw UnusableReply(status: 200) }
        // The token goes in a header, so it must be printable ASCII.
        guard grant.token.isVisibleASCII else { throw UnusableReply(status: 200) }
        var token = Hallmark.Token(value: grant.token, expiresIn: TimeInterval(grant.expiresIn))
        token.serverTime = Double(grant.serverTime)
        token.requestedAt = requestedAt
        return token
    }

    private func signed(_ json: Data, by key: AttestKey) throws -> Data {
        Data(try JWSHeader(alg: "ES256", typ: JWSType.possession).compactJWS(of: json, sign: key.authSignature).utf8)
    }

    private func call(_ method: String, _ path: String, _ contentType: String? = nil, _ body: Data? = nil) async throws
        -> Data
    {
        let badURL = HallmarkError(
            .misuse, at: .challenge, "The service's URL must look like https://attest.example.com.")
        guard url.host != nil else { throw badURL }
        guard url.user == nil else { throw badURL }
        guard url.query == nil else { throw badURL }
        guard let address = URL(string: name + path) else { throw badURL }
        let reply = try await transport.send(
            ServiceCall(method: method, url: address, contentType: contentType, body: body))
        if (200..<300).contains(reply.status) { return reply.body }
        if let refusal = Refusal(reply, allowsReattest: path == Route.register || path == Route.renew) { throw refusal }
        throw UnusableReply(status: reply.status, retryAfter: reply.retryAfter)
    }

    private func read<Value: Decodable>(_ body: Data) throws -> Value {
        guard let value = try? JSON.decode(Value.self, from: body, name: "The reply") else {
            throw UnusableReply(status: 200)
        }
        return value
    }
}
