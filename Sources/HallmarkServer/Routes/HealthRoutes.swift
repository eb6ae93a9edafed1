import Foundation
import HallmarkCore
import HallmarkHTTP
import HallmarkWire

/// What monitors call, with no key.
struct HealthRoutes: Sendable {
    let service: Components
    let isDraining: Locked<Bool>
    let telemetry: Telemetry

    var endpoints: [Endpoint] {
        [
            Endpoint("GET", "/healthz") { _ in try HTTPResponse(json: ["status": "ok"]) },
            // All replicas share the database, so a load balancer that heeded its outage would drop them all.
            Endpoint("GET", "/servingz") { _ in
                if isDraining.withLock({ $0 }) { return HTTPResponse(.unavailable) }
                return try HTTPResponse(json: ["status": "ok"])
            },
            Endpoint("GET", "/readyz") { _ in
                if isDraining.withLock({ $0 }) { return HTTPResponse(.unavailable) }
                try await service.health.requireReady()
                return try HTTPResponse(json: ["status": "ok"])
            },
            // This route does not read the database, so it answers while that is unreachable.
            Endpoint("GET", "/metrics") { _ in
                let text = telemetry.metrics.text(gauges: [
                    (
                        "hallmark_policy_version", "The version of the policy in force.",
                        service.config.lastKnown.policyVersion
                    ),
                    (
                        "hallmark_clock_offset_seconds",
                        "How far this machine's clock is ahead of the database's time. Under ten minutes counts as 0.",
                        Int(service.sharedClock.offset)
                    ),
                    (
                        "hallmark_outage_grace_checks", "Token checks that went on without the database.",
                        service.cache.checksInGrace
                    ),
                    (
                        "hallmark_uncounted_requests",
                        "Requests left out of instances' counts, because the database failed.",
                        service.usage.dropped
                    ),
                    (
                        "hallmark_last_restore_timestamp_seconds",
                        "When a restore was last declared, by hand or after a failover. 0 if none has been.",
                        service.config.lastKnown.generation
                    ),
                    (
                        "hallmark_signing_failing", "1 while a current or upcoming signing key cannot sign.",
                        service.isSigningFailing.withLock { $0 } ? 1 : 0
                    ),
                    ("hallmark_lost_log_lines", "Log lines that could not be written.", telemetry.log.lostLines()),
                    (
                        "hallmark_database_silence_seconds", "The time since the database last worked.",
                        Int(service.health.secondsSinceReady)
                    ),
                ])
                return HTTPResponse(
                    status: 200, headers: ["Content-Type": "text/plain; version=0.0.4; charset=utf-8"],
                    body: Data(text.utf8))
            },
        ]
    }
}
