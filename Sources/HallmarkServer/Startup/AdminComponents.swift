package import HallmarkApple
package import HallmarkCore

/// The parts that one operator uses.
package struct AdminComponents: Sendable {
    package let session: AdminSession
    fileprivate let service: Components

    package var policy: PolicyAdmin { PolicyAdmin(session: session, scope: scope, usage: service.store) }

    package var instances: InstanceAdmin { InstanceAdmin(session: session, reader: service.store, apps: service.apps) }

    package var finder: InstanceFinder {
        InstanceFinder(session: session, store: service.store, apps: service.apps, uptime: service.uptime)
    }

    package var history: InstanceHistory {
        InstanceHistory(
            session: session, store: service.store, instances: instances, finder: finder,
            activityDays: service.rules.activityDays)
    }

    package var accounts: AccountAdmin { AccountAdmin(session: session, instances: instances) }

    package var keys: KeyAdmin { KeyAdmin(session: session, appIDs: service.apps.ids) }

    package var signingKeys: SigningKeyAdmin {
        SigningKeyAdmin(
            session: session, secrets: service.secrets, sharedClock: service.sharedClock,
            lead: service.rules.signingKeyLead, replicas: service.replicas)
    }

    package var overview: OverviewReader {
        OverviewReader(
            store: service.store, config: service.config, scope: scope, clock: service.clock)
    }

    package func expiredCopy(ofToken token: String) async throws -> String {
        try await service.config.lastKnown.expiredCopy(ofToken: token, at: service.clock())
    }

    private var scope: PolicyScope { PolicyScope(appIDs: service.apps.all.map(\.id), guards: service.rules.guards) }

    package func makeImporter(columns: ImportColumns = ImportColumns(), isDryRun: Bool = false) -> Importer {
        Importer(
            session: session, reader: service.store, provider: service.appAttest, sharedClock: service.sharedClock,
            columns: columns, isDryRun: isDryRun)
    }
}

extension Components {
    package func admin(as caller: Caller, requestID: String? = nil) -> AdminComponents {
        let session = AdminSession(
            caller: caller, requestID: requestID, store: store, config: config, cache: cache, events: events,
            clock: clock, sleep: sleep)
        return AdminComponents(session: session, service: self)
    }

    /// Creates an admin key if none exists, and returns its secret.
    package func createFirstAdminKey() async throws -> String? {
        apiKeys.hasAdminKey ? nil : try await firstStart.keys.createFirstAdminKey()
    }

    func revokeFirstAdminKey() async throws { try await firstStart.keys.revokeFirstAdminKey() }

    private var firstStart: AdminComponents { admin(as: Caller(label: "the first start", role: .admin)) }
}
