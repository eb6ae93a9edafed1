import Foundation
import HallmarkCrypto
import HallmarkWire

/// What operators have set, as of one moment: the policy, the signing keys, the API keys and debug secrets, and
/// the status list.
package final class ConfigSnapshot: Sendable {
    let keyring: Keyring
    let revision: Int
    package let policyVersion: Int
    package let policy: Policy
    /// False while a newer policy is being parsed.
    let isPolicyCurrent: Bool
    let keysByHash: [Data: AccessKey]
    let debugSecrets: [InstanceID: AccessKey]
    let loadedStatusList: LoadedStatusList

    init(
        keyring: Keyring, revision: Int = -1, policyVersion: Int = 0, policy: Policy = Policy(),
        isPolicyCurrent: Bool = true, keys: [AccessKey] = [], statusList: LoadedStatusList = LoadedStatusList()
    ) {
        self.keyring = keyring
        self.revision = revision
        self.policyVersion = policyVersion
        self.policy = policy
        self.isPolicyCurrent = isPolicyCurrent
        loadedStatusList = statusList
        keysByHash = Dictionary(keys.map { ($0.hash, $0) }) { first, _ in first }
        debugSecrets = Dictionary(keys.filter { $0.role == .debug }.map { ($0.subject, $0) }) { first, _ in first }
    }

    /// The Unix time at which the latest restore was declared, or 0 if none has been.
    package var generation: Int { keyring.generation }

    package var isFinalized: Bool { keyring.deployment.isFinalized }

    func requireLiveDebugSecret(of subject: InstanceID, at now: Date) throws {
        guard let secret = debugSecrets[subject] else { throw Problem.revoked }
        guard secret.isLive(at: now) else { throw Problem(.tokenExpired, "The token's debug secret has expired.") }
    }
}
