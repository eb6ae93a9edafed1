import Foundation
import HallmarkAndroid
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkStorage
import HallmarkTestSupport
import HallmarkTesting
import Testing

enum Engine: CaseIterable {
    case sqlite, postgresql
}

extension Harness {
    /// Serves both platforms, with a guard named for each level.
    static func withAndroid(
        on engine: Engine = .sqlite, over earlier: Harness? = nil, apps: [AndroidAppSettings] = [.example()],
        adjust: (inout ServiceRules) -> Void = { _ in }
    ) async throws -> Harness {
        let folder = try earlier?.folder ?? TemporaryFolder()
        var store: SQLStore?
        if engine == .postgresql {
            if !PostgresServer.isInstalled { try Test.cancel("PostgreSQL is not installed.") }
            store = try await blocking {
                try SQLStore(url: PostgresURL(PostgresServer.shared.get().database(folder.path))!)
            }
        }
        return try await Harness(over: earlier, in: folder, store: store) { rules in
            rules.androidApps = apps
            for level in Guard.Level.allCases { rules.guards[level.rawValue] = Guard(level) }
            adjust(&rules)
        }
    }

    func register(_ app: EmulatedAndroidApp, _ flaw: AndroidFlaw? = nil) async throws -> Decision<Grant> {
        try await send(app.registration(service: serviceURL, challenge: challenge(), flaw: flaw, at: clock.now))
    }

    func renew(_ app: EmulatedAndroidApp) async throws -> Decision<Grant> {
        try await send(app.renewal(service: serviceURL, challenge: challenge()))
    }

    func renewWithFreshFacts(_ app: EmulatedAndroidApp, _ flaw: AndroidFlaw? = nil) async throws -> Decision<Grant> {
        try await send(
            app.renewalWithFreshFacts(service: serviceURL, challenge: challenge(), flaw: flaw, at: clock.now))
    }

    func enrolledAndroid(_ adjust: (inout TestAndroidPhone.Facts) -> Void = { _ in }) async throws -> EmulatedAndroidApp
    {
        let app = newAndroidApp(adjust)
        try await register(app).granted()
        return app
    }

    func show(_ app: EmulatedAndroidApp) async throws -> InstanceSummary {
        try await admin.instances.instance(named: app.instanceID.hex)
    }
}
