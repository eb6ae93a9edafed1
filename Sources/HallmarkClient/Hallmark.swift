public import Foundation
import HallmarkWire

#if canImport(FoundationNetworking)
public import FoundationNetworking
#endif

/// Proves to your backend that requests come from your genuine app, on a genuine phone.
///
/// Make one and keep it. Making it does no I/O, so it is safe before the phone is first unlocked. Its methods throw
/// ``HallmarkError`` or `CancellationError`, and those that send a request also throw what `URLSession` throws.
public final class Hallmark: Sendable {
    private let client: Client
    private let source: any EvidenceSource

    /// Uses a Hallmark service.
    /// - Parameters:
    ///   - service: The service's URL, exactly as in its `url` setting.
    ///   - hosts: The only hosts that get evidence, such as `api.example.com` or `*.example.com`.
    ///   - options: The settings that have defaults.
    public convenience init(service: URL, protecting hosts: [String], options: Options = Options()) {
        self.init(Client(backend: .service(service), hosts: hosts, options: options))
    }

    /// Attests to your own backend, with no tokens. Use ``assert(to:)`` to assert to it or to other backends.
    public convenience init(attestingTo party: some AttestationRelyingParty, options: Options = Options()) {
        self.init(Client(backend: .own(party, renew: nil), hosts: [], options: options))
    }

    /// Attests to your own backend, and keeps a token of yours fresh.
    public convenience init<Renewer: AssertionRelyingParty>(
        attestingTo party: some AttestationRelyingParty, renewingWith renewer: Renewer, protecting hosts: [String],
        options: Options = Options()
    ) where Renewer.Reply == Token {
        self.init(
            Client(
                backend: .own(party, renew: { try await renewer.exchange(using: $0) }), hosts: hosts, options: options))
    }

    private init(_ client: Client, account: String? = nil) {
        self.client = client
        source = client.source(for: account)
    }

    /// Makes a stub for previews and app tests. It uses no key, storage or service, and its evidence is visibly fake.
    /// With `failure`, every call for evidence throws that cause.
    public static func stub(
        protecting hosts: [String] = [], failure: HallmarkError.Cause? = nil, options: Options = Options()
    ) -> Hallmark {
        Hallmark(Client(backend: .stub(failure), hosts: hosts, options: options))
    }

    /// Keeps the token fresh while the app is in the foreground. It returns at once, and calling it again is harmless.
    public func start() {
        client.lastStart.withLock { last in
            last = Task { [previous = last] in
                await previous?.value
                await started()
            }
        }
    }

    package func started() async { await source.start() }

    /// Returns an instance with the same service and options, and a separate key for one of your users.
    ///
    /// `id` is opaque, at most 256 bytes long, and sent to the service. Call ``start()`` on the result to refresh it.
    public func account(_ id: String) -> Hallmark { Hallmark(client, account: id) }

    /// Deletes this account's keys and token, and stops refreshing them.
    ///
    /// Its next key counts against the daily budget, so call this when an account is removed, not at each sign-out.
    public func forget() async throws {
        await client.lastStart.withLock { $0 }?.value
        try await source.forget()
    }

    /// Returns a valid token, from the cache or the backend. It enrols a key first if necessary.
    public func token() async throws -> Token { try await source.token() }

    /// Sends a request, with evidence if it is for a protected host.
    ///
    /// The request is sent again only if a guard refused it for stale evidence, which means that it did not run. Above
    /// the token level, a protected request goes to its ``canonicalURL(for:)``.
    public func data(for request: URLRequest, level: Level = .token) async throws -> (Data, URLResponse) {
        try await sender.send(request, level: level)
    }

    /// The headers to add to a request that you send yourself. There are none for an unprotected host.
    ///
    /// Above the token level they are good for one request. Do not let them follow a redirect to another host.
    /// They sign the URL exactly as given, so behind Traefik give the request its ``canonicalURL(for:)`` first.
    /// - Parameters:
    ///   - request: The request, with its final method, URL and body.
    ///   - level: What the headers should prove.
    ///   - bodySHA256: The body's hash, for a body that is streamed.
    public func headers(
        for request: URLRequest, level: Level = .token, bodySHA256: Data? = nil
    ) async throws -> [String: String] {
        try await sender.headers(for: request, level: level, bodyHash: bodySHA256)
    }

    /// Handles the response to a request that you sent yourself with `headers`.
    ///
    /// After a 401 it renews the token for the next request, at most once a minute.
    ///
    /// - Returns: Whether a guard refused it for stale evidence, so that it is safe to send once more with new headers.
    @discardableResult
    public func handle(_ response: HTTPURLResponse, sentWith headers: [String: String]) async -> Bool {
        await sender.mayResend(after: response, sentWith: headers)
    }

    /// Signs with the auth key. The attestation names that key, and tokens carry it as `cnf`.
    ///
    /// It throws ``HallmarkError/Cause/misuse`` if the payload could be one of the SDK's own signed messages. Otherwise
    /// whoever chooses the payload could act as this instance.
    public func sign(_ payload: Data) async throws -> Signature {
        guard !payload.isReservedSigningInput else {
            throw HallmarkError(
                .misuse, at: .sign, "These bytes would pass for a message of Hallmark's. Put a label of your own first."
            )
        }
        return try await source.sign(payload)
    }

    /// The headers `OAuth-Client-Attestation` and `OAuth-Client-Attestation-PoP`, for one request to an OAuth server.
    ///
    /// Each server gets a hardware key of its own, which lasts until ``forget()``. The app needs an `oauth_client_id` in
    /// the service's settings.
    /// - Parameters:
    ///   - server: The server's issuer URL, exactly as its metadata gives it.
    ///   - challenge: The server's challenge, as from its `OAuth-Client-Attestation-Challenge` header.
    ///   - forceNew: Gets a new attestation for the same key. Set it after the error `use_fresh_attestation`.
    public func clientAttestationHeaders(
        for server: String, challenge: String? = nil, forceNew: Bool = false
    ) async throws -> [String: String] {
        let sizeLimit = 2048
        let badServer = HallmarkError(
            .misuse, at: .clientAttestation, "The server must be a URL such as https://issuer.example.com.")
        guard server.utf8.count <= sizeLimit, let url = URL(string: server) else { throw badServer }
        guard ["http", "https"].contains(url.scheme?.lowercased()) else { throw badServer }
        guard url.host?.isEmpty == false else { throw badServer }
        guard challenge?.utf8.count ?? 0 <= sizeLimit else {
            throw HallmarkError(.misuse, at: .clientAttestation, "The challenge is over \(sizeLimit) bytes long.")
        }
        return try await source.clientAttestationHeaders(for: server, challenge: challenge, forceNew: forceNew)
    }

    /// Lets a relying party make assertions with the enrolled key, enrolling first if need be.
    ///
    /// If the key proves dead, or the party refuses it with `reattest`, it is replaced and the party runs once more.
    public func assert<Party: AssertionRelyingParty>(to party: Party) async throws -> Party.Reply {
        try await source.withKey { try await party.exchange(using: $0) }
    }

    /// A DeviceCheck token, for your backend to pass to Apple.
    public func deviceToken() async throws -> Data { try await source.deviceToken() }

    /// A stream of future events, for every account. Each use of this property makes a new stream.
    public var events: AsyncStream<Event> { client.events.stream() }

    /// Text for a support ticket. It names the key by its key hash, and holds no key ID, token, account or secret.
    public func diagnosticReport() async -> String {
        DiagnosticReport(app: client.options.app, state: await source.describeState(), events: client.events.recent)
            .text
    }

    private var sender: RequestSender {
        RequestSender(source: source, hosts: client.hosts, options: client.options, events: client.events)
    }
}
