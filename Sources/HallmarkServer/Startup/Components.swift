package import Foundation
package import HallmarkAndroid
package import HallmarkApple
package import HallmarkCore
package import HallmarkDeviceCheck
import HallmarkPKCS11
package import HallmarkVerifier
import HallmarkWire

/// The parts of a service, built on one store. This is the only place that connects them.
package final class Components: Sendable {
    package let rules: ServiceRules
    package let roots: TrustRoots
    package let store: any Store
    package let events: any EventSink
    package let clock: @Sendable () -> Date
    package let sharedClock: SharedClock
    package let config: ConfigCache
    package let cache: InstanceCache
    package let usage = UsageRecorder()
    package let apps: AppRegistry
    package let replicas: ReplicaRegistry
    package let apiKeys: APIKeyVerifier
    package let health: DatabaseHealth
    let deadline: DatabaseDeadline
    /// The ``SigningJob`` sets this.
    let isSigningFailing = Locked(false)

    package let sdk: SDKConfigurationReader
    package let grants: GrantService
    package let androidGrants: AndroidGrantService
    package let guards: GuardService
    package let revocations: RevocationFeed
    package let submissions: SubmissionService
    package let deviceCheckGrants: DeviceCheckGrantService
    package let bits: BitsService
    package let clientAttestations: ClientAttestationService
    package let tokenStatusLists: TokenStatusLists

    let sleep: @Sendable (TimeInterval) async throws -> Void
    let uptime: @Sendable () -> TimeInterval
    let admissionRules: AdmissionRules
    let pipeline: AdmissionPipeline
    let secrets: [MasterSecret]
    let appAttest: AppAttestProvider
    private let appleClient: DeviceCheckClient?

    /// `secrets` holds the master secret, and then the new one if it is being replaced. `appleProvider` replaces App Attest,
    /// and `hsm` replaces the one in the settings.
    package init(
        rules: ServiceRules, roots: TrustRoots, secrets: [MasterSecret], store: any Store, events: any EventSink,
        clock: @escaping @Sendable () -> Date, uptime: @escaping @Sendable () -> TimeInterval = systemUptime,
        sleep: @escaping @Sendable (TimeInterval) async throws -> Void = { try await Task.sleep(for: .seconds($0)) },
        appleTransport: (any AppleTransport)? = nil, deadline: DatabaseDeadline = .never,
        appleProvider: (any AttestationObjectProvider)? = nil, hsm: (any HSM)? = nil
    ) async throws {
        guard let url = rules.urls.first else { throw StartError("The service needs a url.") }
        self.rules = rules
        self.roots = roots
        self.secrets = secrets
        self.store = store
        self.events = events
        self.clock = clock
        self.sleep = sleep
        self.uptime = uptime
        self.deadline = deadline

        appAttest = AppAttestProvider(apps: rules.apps, roots: roots, clockSkew: rules.clockSkew)
        let keyAttestation = KeyAttestationProvider(
            apps: rules.androidApps, roots: try rules.android.roots(under: roots))
        apps = try AppRegistry(apple: appleProvider ?? appAttest, android: keyAttestation)

        let hsm = hsm ?? rules.signing.map(PKCS11HSM.init)
        let keyringSettings = KeyringSettings(
            secrets: secrets, roots: roots, tokenType: rules.tokenType, hsm: hsm, chains: try rules.certificateChains())
        let deployment = try await keyringSettings.deployment(in: store, at: clock())
        try deployment.requireAllows(rules)
        sharedClock = try await SharedClock(store: store, clock: clock, uptime: uptime)
        config = try ConfigCache(store: store, deployment: deployment, keyringSettings: keyringSettings, uptime: uptime)
        cache = InstanceCache(store: store, config: config, outageGrace: rules.outageGrace, uptime: uptime)
        revocations = RevocationFeed(log: store, config: config, sharedClock: sharedClock, clock: clock)
        apiKeys = APIKeyVerifier(adminKey: rules.adminKey, config: config, cache: cache, clock: clock)
        replicas = ReplicaRegistry(store: store, secrets: secrets, hsm: hsm, sharedClock: sharedClock, clock: clock)
        sdk = SDKConfigurationReader(config: config, apps: apps)
        health = DatabaseHealth(store: store, config: config, deadline: deadline, clock: clock)

        admissionRules = AdmissionRules(apps: apps, urls: rules.urls, attestationWindow: rules.attestationWindow)
        let decider = Decider(
            rules: admissionRules, config: config, store: store, cache: cache, usage: usage, events: events,
            clock: clock)
        pipeline = AdmissionPipeline(
            instances: store, cache: cache, store: store, requestsPerInstance: rules.requestsPerInstance, clock: clock)
        let issuer = TokenIssuer(issuer: url.text, lifetime: rules.tokenLifetime, config: config)
        grants = GrantService(
            decider: decider, pipeline: pipeline, issuer: issuer, config: config,
            reattestPerSecond: rules.reattestPerSecond, clock: clock)
        androidGrants = AndroidGrantService(grants: grants, provider: keyAttestation)
        guards = GuardService(
            resolver: GuardResolver(rules.guards, routes: rules.routes), decider: decider, pipeline: pipeline,
            config: config, usage: usage, bans: store)
        clientAttestations = ClientAttestationService(
            issuer: url.text, clients: rules.oauthClients, tokenLifetime: rules.tokenLifetime, decider: decider,
            pipeline: pipeline, config: config, store: store)
        tokenStatusLists = TokenStatusLists(
            issuer: url.text, store: store, config: config, clock: clock, uptime: uptime)

        appleClient = rules.apple.client(clock: clock, transport: appleTransport)
        let apple = AppleGateway(client: appleClient, callsPerSecond: rules.apple.callsPerSecond)
        submissions = SubmissionService(decider: decider, pipeline: pipeline, provider: appAttest)
        deviceCheckGrants = DeviceCheckGrantService(
            decider: decider, issuer: issuer, provider: appAttest, apple: apple, store: store)
        bits = BitsService(
            decider: decider, apple: apple, lock: BitsWriteLock(store: store, events: events, clock: clock),
            allowsParallelClaims: rules.apple.allowsParallelClaims, clock: clock)

        if deployment.isBackup {
            try await admin(as: Caller(label: "the first start from a backup", role: .admin)).session.declareRestored()
        }
        try await config.reload(at: clock())
    }

    /// Make only one.
    package func makeFollower() -> ChangeLogFollower {
        ChangeLogFollower(log: store, cache: cache, config: config, sharedClock: sharedClock, clock: clock)
    }

    package func makeUsageJob() -> UsageJob {
        UsageJob(
            recorder: usage, store: store, config: config, cache: cache, apps: apps,
            storesActivity: rules.activityDays > 0,
            clock: clock)
    }

    package func makeLeakSearch() -> LeakSearch { LeakSearch(store: store, config: config) }

    package func makeSweeper(startingAt id: Data = Data([.random(in: 0...255)])) -> Sweeper {
        Sweeper(
            store: store, clock: sharedClock, idleDays: rules.idleDays, activityDays: rules.activityDays, startingAt: id
        )
    }

    /// Nil if the service has no Apple key.
    package func makeReceiptWorker() -> ReceiptWorker? {
        appleClient.map {
            ReceiptWorker(
                client: $0, provider: appAttest, queue: store, receiptsPerSecond: rules.apple.receiptsPerSecond,
                sharedClock: sharedClock, clock: clock)
        }
    }
}
