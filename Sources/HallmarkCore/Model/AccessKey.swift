package import Foundation
import HallmarkCrypto
import HallmarkWire

/// An API key or a debug secret. Only its hash is stored, which is enough since the secret is long and random.
package struct AccessKey: Sendable, Equatable {
    package enum Role: String, Sendable, Codable, CaseIterable {
        case admin, investigator, viewer, backend, debug

        package func mayAct(as needed: Role) -> Bool {
            self == needed || self == .admin || self == .investigator && needed == .viewer
        }
    }

    package let hash: Data
    package let name: String
    package let role: Role
    package let createdAt: Date
    /// Only a debug secret has an app and an expiry.
    package var appID: String?
    package var expiresAt: Date?

    /// Every replica keeps all keys in memory, so their number is limited.
    package static let limit = 1000

    package init(hash: Data, name: String, role: Role, createdAt: Date) {
        self.hash = hash
        self.name = name
        self.role = role
        self.createdAt = createdAt
    }

    /// The `sub` of a debug secret's tokens.
    var subject: InstanceID { InstanceID(keyID: Data("access key".utf8) + hash) }

    /// The ID is public, and reveals nothing about the secret.
    package var id: String { subject.keyHash }

    /// How the audit trail names the key.
    package var label: String { "\(name) (\(id))" }

    func isLive(at now: Date) -> Bool { now < expiresAt ?? .distantFuture }

    static func hash(of secret: String) -> Data { sha256(Data(secret.utf8)) }
}
