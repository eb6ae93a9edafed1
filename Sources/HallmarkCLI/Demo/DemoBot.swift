import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkTesting

/// A real phone whose owner hands its token to a botnet, so that the console has someone to find.
struct DemoBot {
    private static let account = "user-4711"
    private static let networks = 40

    private let service: DemoService
    private let clock: @Sendable () -> Date
    private var app: AnyEmulatedApp?

    init(service: DemoService, clock: @escaping @Sendable () -> Date) {
        self.service = service
        self.clock = clock
    }

    /// The owner has two phones. Someone on one of the botnet's networks also claims another user's account.
    mutating func start() async throws {
        let devices = DemoDevices(service: service)
        var spare = try await enrol(
            devices.androidApp(version: "3.1", signals: [], isUnlocked: false, at: clock()), from: Self.address(on: 0))
        try await pay(with: &spare)
        var phone = try await enrol(
            devices.appleApp(version: "3.1", signals: [], device: "the bot's phone"), from: Self.address(on: 0))
        try await pay(with: &phone)
        app = phone
        var impostor = try service.newApp()
        impostor.appVersion = "3.1"
        let request = try await impostor.registration(
            service: service.server.url, challenge: service.client.challenge(), account: "user-1001", at: clock())
        _ = try await send(request, from: Self.address(on: 1))
    }

    /// Does nothing before the start, or once the phone is refused.
    mutating func shareToken() async throws {
        let renewal = try await app?.renewal(service: service.server.url, challenge: service.client.challenge())
        guard let renewal, let token = try? await send(renewal, from: Self.address(on: 0)) else { return }
        for network in 0..<Self.networks {
            let headers = [HeaderName.token: token, "X-Forwarded-For": Self.address(on: network)]
            _ = try? await service.backend.send("GET", "/v1/check/api", headers: headers)
        }
    }

    private func enrol(_ new: AnyEmulatedApp, from address: String) async throws -> AnyEmulatedApp {
        var app = new
        let request = try await app.registration(
            service: service.server.url, challenge: service.client.challenge(), at: clock())
        _ = try await send(request, from: address)
        return app
    }

    private func pay(with app: inout AnyEmulatedApp) async throws {
        let request = APIRequest(method: "POST", url: "https://api.example.com/pay")
        let fields = try await [
            "method": request.method, "url": request.url, "body_sha256": sha256(request.body).base64URL,
            "account": Self.account, "address": Self.address(on: 0),
            "assertion": app.assertion(for: request, challenge: service.client.challenge()),
        ]
        _ = try await service.backend.call("POST", "/v1/verify/payments", body: JSON.encode(fields))
    }

    private func send(_ request: GrantRequest, from address: String) async throws -> String {
        let headers = ["Content-Type": request.contentType, "X-Forwarded-For": address]
        return try await service.client.call("POST", request.path, body: request.body, headers: headers, as: Grant.self)
            .token
    }

    /// This block is reserved for tests.
    private static func address(on network: Int) -> String { "198.18.\(network).23" }
}
