package import Foundation

/// Records which replicas are running.
package protocol HeartbeatStore: Sendable {
    /// Replaces that replica's last heartbeat, and deletes all that have expired at `now`.
    func record(_ heartbeat: Heartbeat, of replica: UUID, at now: Date, until end: Date) async throws

    func removeHeartbeat(of replica: UUID) async throws

    /// The heartbeats that have not expired at `now`.
    func heartbeats(at now: Date) async throws -> [Heartbeat]

    /// Describes the connections that may belong to replicas of an older release, which write no heartbeat.
    func olderReplicas() async throws -> [String]
}

/// What a running replica says about itself.
package struct Heartbeat: Sendable, Equatable, Codable {
    /// For operators. It need not be unique.
    package let name: String
    /// The fingerprints of its master secrets.
    package let secrets: [String]
    /// The labels in its `signing` setting: the token's, and the key's if it names one.
    package var signing: [String]?

    private enum CodingKeys: String, CodingKey { case name, secrets, signing }

    package init(name: String, secrets: [String]) {
        self.name = name
        self.secrets = secrets
    }
}
