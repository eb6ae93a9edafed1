import Foundation
import HallmarkWire

/// Supplies evidence to a ``Hallmark``. It is a coordinator or a stub.
protocol EvidenceSource: Sendable {
    func start() async
    func forget() async throws
    func token() async throws -> Hallmark.Token
    /// Returns a usable token from memory. It never reads storage or waits for a call that does.
    func cachedToken() -> String?
    func headers(for target: RequestTarget, level: Hallmark.Level) async throws -> [String: String]
    /// Discards a token or challenge that a guard refused. Returns whether new headers would differ.
    func discard(_ stale: StaleEvidence) async -> Bool
    /// Tries to replace a token that a gateway may have refused. The token is kept if the renewal fails.
    func replaceToken(_ token: String) async
    func sign(_ payload: Data) async throws -> Hallmark.Signature
    func withKey<Reply: Sendable>(_ use: @escaping @Sendable (AttestKey) async throws -> Reply) async throws -> Reply
    func clientAttestationHeaders(for server: String, challenge: String?, forceNew: Bool) async throws -> [String:
        String]
    func deviceToken() async throws -> Data
    func describeState() async -> [(name: String, value: String)]
}

enum StaleEvidence: Sendable {
    /// The refused token, or nil if the request carried an assertion instead.
    case token(String?)
    /// A refused token that is stale only if the app or the OS was updated after it was granted.
    case tokenFromBeforeUpdate(String?)
    case challenge
}

typealias Renewal = @Sendable (AttestKey) async throws -> Hallmark.Token

enum Backend {
    case service(URL)
    case own(any AttestationRelyingParty, renew: Renewal?)
    case stub(HallmarkError.Cause?)
}

/// The state that all accounts of one ``Hallmark`` share.
final class Client: Sendable {
    let options: Hallmark.Options
    let hosts: ProtectedHosts
    let events: EventLog
    /// `forget()` waits for this task, so that it cannot overtake an earlier `start()`.
    let lastStart = Locked<Task<Void, Never>?>(nil)
    private let makeSource: @Sendable (String?) -> any EvidenceSource
    private let sources = Locked<[String?: any EvidenceSource]>([:])

    init(backend: Backend, hosts: [String], options: Hallmark.Options) {
        self.options = options
        let events = EventLog(clock: options.clock)
        self.events = events
        var allowsPlainHTTP = false
        if case .service(let url) = backend { allowsPlainHTTP = url.scheme?.lowercased() == "http" }
        self.hosts = ProtectedHosts(hosts, allowsPlainHTTP: allowsPlainHTTP)

        if case .stub(let failure) = backend {
            makeSource = { _ in StubSource(failure: failure) }
        } else if let dependencies = Dependencies(backend: backend, options: options, events: events) {
            makeSource = { Coordinator(account: $0, dependencies: dependencies) }
        } else {
            makeSource = { _ in StubSource(failure: .unsupported) }
        }
    }

    func source(for account: String?) -> any EvidenceSource {
        sources.withLock { sources in
            let source = sources[account] ?? makeSource(account)
            sources[account] = source
            return source
        }
    }
}
