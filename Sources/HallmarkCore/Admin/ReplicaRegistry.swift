package import Foundation
import HallmarkWire

/// Tells other replicas which master secrets and HSM this one has, so that a rotation leaves none unable to serve.
package struct ReplicaRegistry: Sendable {
    package static let heartbeatInterval: TimeInterval = 60
    private static let heartbeatLifetime = 3 * heartbeatInterval

    private let id = UUID()
    private let store: any HeartbeatStore
    private let secrets: [MasterSecret]
    private let signing: [String]?
    private let sharedClock: SharedClock
    private let clock: @Sendable () -> Date

    package init(
        store: any HeartbeatStore, secrets: [MasterSecret], hsm: (any HSM)? = nil, sharedClock: SharedClock,
        clock: @escaping @Sendable () -> Date
    ) {
        self.store = store
        self.secrets = secrets
        signing = hsm.map { [$0.tokenLabel, $0.wantedKeyLabel].compactMap { $0 } }
        self.sharedClock = sharedClock
        self.clock = clock
    }

    package func writeHeartbeat(as name: String) async throws {
        var heartbeat = Heartbeat(name: name, secrets: secrets.map(\.fingerprint))
        heartbeat.signing = signing
        try await store.record(heartbeat, of: id, at: now, until: now + Self.heartbeatLifetime)
    }

    package func leave() async throws { try await store.removeHeartbeat(of: id) }

    package func requireAllHold(_ secret: MasterSecret) async throws {
        let lacking = try await store.heartbeats(at: now).filter { !$0.secrets.contains(secret.fingerprint) }
        guard lacking.isEmpty else {
            throw Problem(
                .malformed,
                "These replicas lack the new secret, so nothing was changed: \(Self.list(lacking.map(\.name))). "
                    + "Restart them with it in HALLMARK_NEW_SECRET. A replica that crashed is listed for three minutes."
            )
        }
        let older = try await store.olderReplicas()
        guard older.isEmpty else {
            throw Problem(
                .malformed,
                "A replica of an older release may be connected, and cannot say whether it has the new secret, so "
                    + "nothing was changed: \(Self.list(older)). Upgrade or stop it, and close any other program that "
                    + "connects as the same user.")
        }
    }

    /// Otherwise the next key would depend on which replica was asked, and some might not be able to sign with it.
    func requireSameSigningSetting() async throws {
        let others = try await store.heartbeats(at: now).filter { $0.signing != signing }
        guard others.isEmpty else {
            throw Problem(
                .malformed,
                "These replicas have another signing setting, so nothing was changed: \(Self.list(others.map(\.name))). "
                    + "Restart every replica with the same one. A replica that crashed is listed for three minutes.")
        }
    }

    /// With a clock that is far ahead, a heartbeat would never expire, and would delete the others.
    private var now: Date { clock() - sharedClock.offset }

    private static func list(_ names: [String]) -> String { names.map(\.printable).sorted().joined(separator: ", ") }
}
