import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

/// The real service's two listeners, on a clock that the simulation moves.
final class SimulatedService {
    let clock: TestClock
    let url: String
    private let apps: PlainClient
    private let backend: PlainClient

    init(url: String, port: UInt16, privatePort: UInt16, clock: TestClock) {
        self.url = url
        self.clock = clock
        apps = PlainClient(port: port)
        backend = PlainClient(port: privatePort)
    }

    func challenge(from address: String) throws -> String {
        try post(Route.challenge, from: address)["challenge"]?.text ?? ""
    }

    func post(_ path: String, from address: String, type: String = MediaType.json, body: Data = Data()) throws
        -> JSONValue
    {
        let request = PlainClient.request(
            "POST", path, headers: ["X-Forwarded-For: \(address)", "Content-Type: \(type)"], body: body)
        return try JSONValue(parsing: apps.exchange(request).body)
    }

    @discardableResult
    func call(_ method: String, _ path: String, body: Data) throws -> JSONValue {
        let request = PlainClient.request(method, path, headers: ["Authorization: Bearer \(adminKey)"], body: body)
        return try JSONValue(parsing: backend.exchange(request).body)
    }
}

/// One install, which renews when it must and remembers what the guards said.
final class SimulatedPhone {
    private(set) var flags = Set<String>()
    private(set) var refusals = Set<String>()
    private let service: SimulatedService
    private var app: AnyEmulatedApp
    private var token: (text: String, until: Date)?
    private var challenge: (text: String, until: Date)?

    init(on service: SimulatedService, isAndroid: Bool, from address: String) throws {
        self.service = service
        app = isAndroid ? .android(newAndroidApp()) : .apple(newApp(withAuthKey: true))
        let now = service.clock.now
        try earnToken(
            by: app.registration(service: service.url, challenge: service.challenge(from: address), at: now),
            from: address)
        guard token != nil else { throw TestFailure("A phone could not enrol: \(refusals)") }
    }

    /// Sends a request to the token guard. Returns the refusal's code, if any.
    @discardableResult
    func browse(from address: String) throws -> String? {
        if token?.until ?? .distantPast <= service.clock.now {
            try earnToken(
                by: app.renewal(service: service.url, challenge: service.challenge(from: address)), from: address)
        }
        return try ask("api", ["token": token?.text ?? "", "address": address])
    }

    /// The same at the assertion guard, where the backend vouches for the account.
    @discardableResult
    func pay(as account: String, from address: String) throws -> String? {
        if challenge?.until ?? .distantPast <= service.clock.now {
            challenge = (try service.challenge(from: address), service.clock.now + 240)
        }
        let request = APIRequest(method: "POST", url: "https://api.example.com/pay")
        let assertion = try app.assertion(for: request, challenge: challenge?.text ?? "")
        return try ask(
            "pay",
            [
                "method": request.method, "url": request.url, "body_sha256": sha256(request.body).base64URL,
                "assertion": assertion, "account": account, "address": address,
            ])
    }

    private func earnToken(by request: GrantRequest, from address: String) throws {
        let reply = try service.post(request.path, from: address, type: request.contentType, body: request.body)
        if let text = reply["token"]?.text { token = (text, service.clock.now + 3300) }
        if let code = reply["code"]?.text { refusals.insert(code) }
    }

    private func ask(_ guardName: String, _ fields: [String: String]) throws -> String? {
        let reply = try service.call("POST", "/v1/verify/\(guardName)", body: JSON.encode(fields))
        if case .list(let names)? = reply["flags"] { flags.formUnion(names.compactMap(\.text)) }
        guard let code = reply["code"]?.text else { return nil }
        refusals.insert(code)
        return code
    }
}
