import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkTesting

/// Sends made-up traffic, so that the console has something to show. The service's decisions about it are real.
struct DemoFleet {
    private struct Install {
        var app: AnyEmulatedApp
        let account: String
        var token = ""
    }

    static let history: TimeInterval = 3600
    static let guards = ["api": Guard(level: .token), "payments": Guard(level: .assertion)]

    private static let sizeLimit = 400
    private static let requestsPerMinute = 50
    private static let appVersions =
        ["3.1", "3.0", "3.1", "2.9", "3.1", "3.1", "3.0", "3.1", "3.1", "2.9", "3.1", "3.0"]
        + ["3.1", "3.1", "3.0", "3.1", "3.1", "3.1", "3.0", "2.8"]
    private static let policies = [
        ("Observe before enforcing", "{\n  guards: { api: { mode: \"observe\" } },\n}\n"),
        (
            "Retire 2.8",
            """
            {
              // Watch the overview for a while, and then enforce.
              guards: { api: { mode: "observe" } },
              minimum_os_version: "16.0",
              minimum_app_version: "2.9",
              thresholds: { risk_metric: 10 },
              outcomes: { risk_metric: "flag", "signal:debugger": "flag" },
            }

            """
        ),
    ]

    private let service: DemoService
    private let clock: @Sendable () -> Date
    private var installs: [Install] = []
    private var bot: DemoBot

    init(service: DemoService, clock: @escaping @Sendable () -> Date) {
        self.service = service
        self.clock = clock
        bot = DemoBot(service: service, clock: clock)
    }

    /// `setLag` sets the service's clock back by that many seconds.
    mutating func simulateHistory(setLag: (TimeInterval) -> Void) async throws {
        let minutes = Int(Self.history / 60)
        for minute in 0...minutes {
            setLag(Self.history - Double(minute * 60))
            if minute == 0 || minute == minutes / 2 {
                let (note, source) = Self.policies[minute == 0 ? 0 : 1]
                _ = try await service.backend.call(
                    "PUT", "/v1/admin/policy", query: ["note": note], body: Data(source.utf8))
            }
            for _ in 0..<(minute == 0 ? 12 : .random(in: 0...4)) { try await enrol() }
            if (40..<44).contains(minute) { for _ in 0..<4 { try await enrol(on: "the farm's phone") } }
            let load = 1 + 0.3 * sin(Double(minute) / 7)
            for _ in 0..<(minute == minutes ? 0 : Int(Double(Self.requestsPerMinute) * load)) {
                try await sendRandomRequest()
            }
            if (20..<26).contains(minute) { for _ in 0..<Int.random(in: 10...25) { try await sendForgedToken() } }
            if minute == 45 { try await bot.start() }
            if minute % 3 == 2 { try await bot.shareToken() }
            try await service.server.writeStatistics()
        }
    }

    mutating func simulateLiveTraffic() async throws {
        while true {
            try await Task.sleep(for: .seconds(60) / Self.requestsPerMinute)
            if Int.random(in: 0..<25) == 0, installs.count < Self.sizeLimit { try await enrol() }
            try await sendRandomRequest()
            if Int.random(in: 0..<3 * Self.requestsPerMinute) == 0 { try await bot.shareToken() }
        }
    }

    /// Every third instance is on Android, and every twelfth of those is on an unlocked phone.
    private func newApp(on sharedDevice: String?) throws -> AnyEmulatedApp {
        let devices = DemoDevices(service: service)
        let version = Self.appVersions[installs.count % Self.appVersions.count]
        let signals = Int.random(in: 0..<30) == 0 ? ["debugger"] : []
        if sharedDevice == nil, installs.count % 3 == 2 {
            return try devices.androidApp(
                version: version, signals: signals, isUnlocked: installs.count % 36 == 35, at: clock())
        }
        // Phone names repeat, as they do when users reinstall.
        let device = sharedDevice ?? "phone \(Int.random(in: 0..<Self.sizeLimit))"
        return try devices.appleApp(version: version, signals: signals, device: device)
    }

    private mutating func enrol(on sharedDevice: String? = nil) async throws {
        var app = try newApp(on: sharedDevice)
        let isOld = app.device.osVersion < (app.platform == .apple ? "18" : "14")
        if Int.random(in: 0..<(isOld ? 4 : 25)) == 0 {
            try await report(from: app, stage: "attest", failure: app.platformFailure)
        }
        for stage in ["generate_key", "attest", "register"] { try await report(from: app, stage: stage) }
        let request = try await app.registration(
            service: service.server.url, challenge: service.client.challenge(), at: clock())
        let token = try await unlessRefused { try await service.client.send(request).token }
        installs.append(Install(app: app, account: "user-\(1001 + installs.count)", token: token ?? ""))
    }

    /// Sends one request, from a random instance or from a forger.
    private mutating func sendRandomRequest() async throws {
        try Task.checkCancellation()
        let index = Int.random(in: installs.indices)
        switch Int.random(in: 0..<100) {
        case 0..<3: try await sendForgedToken()
        case 3..<6: try await check([:])
        case 6..<8: try await sendWithoutEvidence(installs[index].app)
        case 8..<28: try await pay(index)
        default: try await browse(index)
        }
    }

    private mutating func browse(_ index: Int) async throws {
        let expiry = try? JSON.decode(
            TokenClaims.self, from: JWS(parsing: Data(installs[index].token.utf8), name: "").payload, name: ""
        ).exp
        // Renewal is sometimes skipped, so that the guard sees expired tokens.
        if expiry ?? 0 <= clock().unixSeconds + 5, Int.random(in: 0..<8) > 0 {
            let renewal = try await installs[index].app.renewal(
                service: service.server.url, challenge: service.client.challenge())
            let token = try await unlessRefused { try await service.client.send(renewal).token }
            installs[index].token = token ?? ""
        }
        let token = installs[index].token
        try await check(token.isEmpty ? [HeaderName.unavailable: "denied"] : [HeaderName.token: token])
    }

    private mutating func pay(_ index: Int) async throws {
        let request = APIRequest(method: "POST", url: "https://api.example.com/pay")
        let fields = try await [
            "method": request.method, "url": request.url, "body_sha256": sha256(request.body).base64URL,
            "account": installs[index].account,
            "assertion": installs[index].app.assertion(for: request, challenge: service.client.challenge()),
        ]
        try await report(
            from: installs[index].app, stage: "assert",
            failure: Int.random(in: 0..<80) == 0 ? installs[index].app.platformFailure : nil)
        let isReplayed = Int.random(in: 0..<25) == 0
        for _ in 0..<(isReplayed ? 2 : 1) {
            _ = try await unlessRefused {
                try await service.backend.call("POST", "/v1/verify/payments", body: JSON.encode(fields))
            }
        }
    }

    private func sendForgedToken() async throws { try await check([HeaderName.token: "made.up.token"]) }

    private func sendWithoutEvidence(_ app: AnyEmulatedApp) async throws {
        let isUnsupported = Int.random(in: 0..<3) == 0
        if isUnsupported { try await report(from: app, stage: "generate_key", failure: "unsupported") }
        try await check([HeaderName.unavailable: isUnsupported ? "unsupported" : "rollout"])
    }

    private func check(_ evidence: [String: String]) async throws {
        var headers = evidence
        // The console's next step picks clients by address. This block is reserved for documentation.
        headers["X-Forwarded-For"] = "203.0.113.\(Int.random(in: 1...254))"
        _ = try await unlessRefused { try await service.backend.send("GET", "/v1/check/api", headers: headers) }
    }

    private func report(from app: AnyEmulatedApp, stage: String, failure: String? = nil) async throws {
        let event = DeviceReport.Event(
            stage: stage, outcome: failure == nil ? DeviceReport.Event.succeeded : DeviceReport.Event.failed,
            code: failure, milliseconds: 0, keyHash: nil)
        var report = DeviceReport(bundleID: "com.example.app", device: app.device, events: [event])
        report.platform = app.platform
        _ = try await service.client.send("POST", Route.reports, body: JSON.encode(report))
    }

    private func unlessRefused<Value>(_ call: () async throws -> Value) async throws -> Value? {
        do { return try await call() } catch is Problem { return nil }
    }
}

extension AnyEmulatedApp {
    /// The code that a phone reports when its platform's API fails.
    fileprivate var platformFailure: String { platform == .apple ? "apple" : "keystore" }
}
