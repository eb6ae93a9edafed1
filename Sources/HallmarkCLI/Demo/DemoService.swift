import Foundation
import HallmarkAndroid
import HallmarkApple
import HallmarkCore
import HallmarkCrypto
import HallmarkDeviceCheck
import HallmarkEmulator
import HallmarkHTTP
import HallmarkServer
import HallmarkTesting
import HallmarkVerifier

/// A real service and emulated Apple servers, on free ports of this machine.
struct DemoService: Sendable {
    static let appID = "ABCDE12345.com.example.app"
    static let androidApp = AndroidAppSettings(id: "android:com.example.app", signers: [TestAndroidPhone.defaultSigner])

    let server: Server
    let authority: TestAuthority
    /// The public listener.
    let client: ServiceClient
    /// The private listener, with an admin key.
    let backend: ServiceClient

    static func run(
        in folder: StateFolder, guards: [String: Guard] = [:], log: Log = Log { _ in },
        clock: @escaping @Sendable () -> Date = { Date() }, _ work: (DemoService) async throws -> Void
    ) async throws {
        var settings = Settings()
        settings.rules.apps = [AppleApp(id: appID)]
        settings.rules.androidApps = [androidApp]
        settings.rules.guards.merge(guards) { $1 }
        settings.listen = ListenAddress(host: "127.0.0.1", port: 0)
        settings.privateListen = settings.listen
        // This lets the fleet give its phones addresses.
        settings.trustedProxies = [IPRange("127.0.0.1")].compactMap { $0 }
        settings.dataFolder = "\(folder.path)/data-\(UUID().uuidString.prefix(8))"
        let authority = try folder.authority()
        let key = try folder.appleKey()
        let socket = try ListeningSocket(settings.listen)
        settings.rules.apple.key = try AppleKey(teamID: StandInKey.teamID, keyID: StandInKey.keyID, pem: key.pem())
        settings.rules.apple.standIn = URL(string: "http://\(socket.address)")
        let server = try await Server(
            settings: settings, roots: .test(rootPEM: authority.rootPEM), log: log, clock: clock)

        var apple: HTTPServer?
        var failure: (any Error)?
        do {
            apple = try StandInApple(authority: authority, key: key, clock: clock).serve(on: socket)
            try await work(DemoService(server: server, authority: authority))
        } catch {
            failure = error
        }
        await server.stop()
        await apple?.stop(grace: .zero)
        if let failure { throw failure }
    }

    private init(server: Server, authority: TestAuthority) throws {
        guard let base = URL(string: server.url), let privateBase = URL(string: "http://\(server.privateAddress)")
        else { throw DemoError("\(server.url) is not a URL") }
        self.server = server
        self.authority = authority
        client = ServiceClient(base: base)
        backend = ServiceClient(base: privateBase, apiKey: server.firstAdminKey)
    }

    func newApp() throws -> EmulatedApp {
        try EmulatedApp(phone: TestPhone(appID: Self.appID, authority: authority), authKey: PrivateKey())
    }

    func newAndroidApp() throws -> EmulatedAndroidApp {
        try EmulatedAndroidApp(phone: TestAndroidPhone(packageName: Self.androidApp.packageName, authority: authority))
    }
}

struct DemoError: Error, CustomStringConvertible {
    let description: String

    init(_ what: String) { description = "The demo went wrong: \(what)." }
}
