package import Foundation
import HallmarkApple
package import HallmarkCore
package import HallmarkHTTP
package import HallmarkVerifier
import HallmarkWire

/// The running service: its components, its background jobs and two listeners. It runs until ``stop()``, which must be called.
package final class Server: Sendable {
    package static let version = "0.2.0"

    /// The first `url` in the settings, or the default one.
    package let url: String
    package let address: ListenAddress
    package let privateAddress: ListenAddress
    /// Set if this start had to make an admin key, which is then to be shown once.
    package let firstAdminKey: String?

    let service: Components
    private let publicListener: HTTPServer
    private let privateListener: HTTPServer
    private let heartbeat: HeartbeatJob
    private let jobs: BackgroundJobs
    private let jobsTask: Task<Void, Never>
    private let webhookTask: Task<Void, Never>
    private let drainTime: Duration
    private let isDraining = Locked(false)
    private let isStopping = Locked(false)
    private let log: Log

    /// The time that requests under way get once the listeners close. It is under the ten seconds of `docker stop`.
    private static let graceTime = Duration.seconds(8)

    package init(
        settings: Settings, roots: TrustRoots, log: Log, deadline: DatabaseDeadline = DatabaseDeadline(),
        clock: @escaping @Sendable () -> Date = { Date() }
    ) async throws {
        let publicSocket = try Self.bind(settings.listen, setting: "listen")
        let privateSocket = try Self.bind(settings.privateListen, setting: "private_listen")
        var bound = settings
        bound.listen = publicSocket.address
        let tls = try settings.tlsIdentity()
        let telemetry = Telemetry(log: log)
        service = try await bound.openService(roots: roots, telemetry: telemetry, deadline: deadline, clock: clock)
        try service.requireSigningSettings()

        var statusList: StatusListJob?
        if let source = settings.rules.statusListSource(under: roots) {
            statusList = try await StatusListJob(source: source, service: service, telemetry: telemetry)
        }

        // An outage may begin at any moment, so revocations are loaded before any request. The job retries a failure.
        var follower = service.makeFollower()
        try? await follower.read()

        let webhooks = WebhookJob(service: service)
        try await webhooks.registerEndpoints()

        var limits = HTTPLimits(headerBytes: Limits.headers, bodyBytes: Limits.body)
        limits.idleSeconds = settings.keepAliveSeconds
        limits.connections = settings.maxConnections
        let publicRoutes = PublicRoutes(service: service, settings: settings, telemetry: telemetry)
        publicListener = try HTTPServer(
            socket: publicSocket, limits: limits, responder: publicRoutes.responder, tls: tls,
            onShed: { telemetry.metrics.count(.shedConnections, ["public", $0.rawValue]) })
        let privateRoutes = PrivateRoutes(
            service: service, isDraining: isDraining, isStopping: isStopping, telemetry: telemetry,
            trustedProxies: settings.trustedProxies)
        do {
            privateListener = try HTTPServer(
                socket: privateSocket, limits: limits, responder: privateRoutes.router,
                tls: settings.usesTLSPrivately ? tls : nil,
                onShed: { telemetry.metrics.count(.shedConnections, ["private", $0.rawValue]) })
        } catch {
            await publicListener.stop(grace: .zero)
            throw error
        }

        // This comes last, so that a start which fails leaves no key that nobody has seen.
        do { firstAdminKey = try await service.createFirstAdminKey() } catch {
            for listener in [publicListener, privateListener] { await listener.stop(grace: .zero) }
            throw error
        }
        heartbeat = await HeartbeatJob(startingIn: service.replicas, at: privateSocket.address, events: telemetry)
        self.log = log
        drainTime = .seconds(settings.drainSeconds)
        url = service.rules.urls[0].text
        address = publicSocket.address
        privateAddress = privateSocket.address
        jobs = BackgroundJobs(service: service, telemetry: telemetry, statusList: statusList)
        jobsTask = Task { [jobs, follower] in await jobs.run(follower: follower) }
        webhookTask = Task { await webhooks.run() }
        announce(settings, roots: roots)
    }

    /// Stores the console's figures and the instances' counts now, rather than within seconds.
    package func writeStatistics() async throws {
        try await jobs.writeStatistics()
        try await storeUsage()
    }

    package func storeUsage() async throws { try await service.makeUsageJob().storeAllCounts() }

    /// Revokes a first admin key that could not be shown. The next start then makes another.
    package func revokeFirstAdminKey() async throws { try await service.revokeFirstAdminKey() }

    /// Serves with failing health checks for `drain_seconds`, finishes the requests under way, and closes the store.
    package func stop(sleep: (Duration) async -> Void = { try? await Task.sleep(for: $0) }) async {
        isDraining.withLock { $0 = true }
        for listener in [publicListener, privateListener] { listener.endKeepAlive() }
        await sleep(drainTime)
        isStopping.withLock { $0 = true }
        jobsTask.cancel()
        // A stop does not wait for a slow endpoint. Its webhooks are stored, and will be sent again.
        webhookTask.cancel()
        async let publicStop: Void = publicListener.stop(grace: Self.graceTime)
        async let privateStop: Void = privateListener.stop(grace: Self.graceTime)
        _ = await (publicStop, privateStop)
        await jobsTask.value
        await jobs.writeStatisticsOrLog()
        await jobs.storeAllUsageOrLog()
        await heartbeat.stop()
        await service.store.close()
        log.record("stopped")
    }

    private static func bind(_ address: ListenAddress, setting: String) throws -> ListeningSocket {
        do { return try ListeningSocket(address) } catch {
            let flag = "--" + setting.replacingOccurrences(of: "_", with: "-")
            throw StartError(
                "Cannot listen on \(address): \(error). Choose another address with \(setting) or \(flag).")
        }
    }

    private func announce(_ settings: Settings, roots: TrustRoots) {
        log.record(
            "started",
            [
                "url": url, "listen": address.description, "private_listen": privateAddress.description,
                "database": Storage(settings).name, "apps": settings.rules.appIDs.joined(separator: ","),
                "version": Self.version,
            ])
        for warning in settings.warnings { log.record("warning", ["remark": warning]) }
        if let warning = service.config.lastKnown.policy.warning(in: settings.rules.policyScope) {
            log.record("warning", ["remark": warning])
        }
        if settings.rules.outageGrace > 0, !service.config.lastKnown.isFinalized {
            log.record("warning", ["remark": "outage_grace has no effect until `hallmark database finalize` has run."])
        }
        if roots.testRootFingerprint != nil {
            log.record(
                "warning", ["remark": "A test root replaces Apple's and Google's: only emulated phones can enrol."])
        }
        if settings.rules.urls.isEmpty, address.isWildcard {
            log.record("warning", ["remark": "url is not set, and no phone knows this service as \(url). Set url."])
        }
    }
}
