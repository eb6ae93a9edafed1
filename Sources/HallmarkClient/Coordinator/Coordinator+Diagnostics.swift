import Foundation
import HallmarkWire

extension Coordinator {
    /// The state that a ``DiagnosticReport`` lists.
    func describeState() async -> [(name: String, value: String)] {
        let configuration = await dependencies.configuration.current
        let now = dependencies.clock.now
        try? loadOnce()
        let record = try? keys.record.load()
        let install = try? dependencies.installState.load()
        let pending = record?.pending.map {
            "\($0.key.keyHash), \($0.attestation == nil ? "not attested" : "attested")"
        }
        let token = cached.flatMap { cached in
            cached.token.map {
                String(format: "%.0f s left, by ", $0.lifetime.remaining(at: now)) + cached.origin.rawValue
            }
        }
        return [
            ("service", dependencies.service?.name ?? "the app's own"),
            ("App Attest", dependencies.platform.isSupported ? "supported" : "unsupported"),
            ("key hash", record.map { $0.enrolled?.keyHash ?? "none" } ?? "unreadable"),
            ("new key", pending ?? "none"),
            ("token", token ?? "none"),
            ("last failure", backoff.map { "\($0.failures) in a row; \($0.error(at: now))" } ?? "none"),
            ("key budget", "\(install?.keysCharged ?? 0) of \(configuration.keysPerDay) used"),
            ("configuration", (try? JSON.text(configuration)) ?? ""),
            ("rollout bucket", install?.rolloutBucket.map { String(format: "%.1f", $0) } ?? "not drawn"),
            ("signals", await dependencies.signals.collect().joined(separator: ", ")),
        ]
    }
}
