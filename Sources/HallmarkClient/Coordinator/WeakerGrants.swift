import Foundation
import HallmarkWire

/// Gets tokens without App Attest. They are kept only in memory, so the app never loads an extension's token.
struct WeakerGrants {
    let keys: KeyManager

    private var dependencies: Dependencies { keys.dependencies }

    func delegated(replacing old: CachedToken?) async throws -> Credential {
        let record = try keys.record.load()
        if let token = record.token, token.value != old?.value, token.isUsable(at: dependencies.clock.now) {
            return Credential(record, in: dependencies.app)
        }
        let unsupported = HallmarkError(
            .unsupported, at: .delegate, "An extension needs a key that its app has enrolled, shared through appGroup.")
        guard let service = dependencies.service else { throw unsupported }
        guard let key = record.enrolled else { throw unsupported }
        let token = try await keys.exchange(.delegate, using: key) { try await service.delegate(using: $0) }
        return credential(.delegation, token, authKey: key.authKey)
    }

    /// Returns nil outside the Simulator, so that a secret left in a release build is never sent.
    func debug() async throws -> Credential? {
        guard dependencies.app.isSimulator else { return nil }
        guard let secret = dependencies.options.debugSecret else { return nil }
        guard let service = dependencies.service else { return nil }
        let platform = dependencies.platform
        let (token, authKey) = try await dependencies.events.run(.debug, within: KeyManager.Timeout.relyingParty) {
            let authKey = try platform.makeAuthKey()
            return (try await service.debugGrant(secret: secret, authKey: authKey.publicKey), authKey)
        }
        return credential(.debugSecret, token, authKey: authKey)
    }

    /// Returns nil unless the app enabled this fallback, and App Attest is unsupported or the key budget is used up.
    func deviceCheck(after error: HallmarkError) async throws -> Credential? {
        guard dependencies.options.fallsBackToDeviceCheck else { return nil }
        guard [.unsupported, .keyBudgetSpent].contains(error.cause) else { return nil }
        guard let service = dependencies.service else { return nil }
        let deviceToken = try await keys.deviceToken()
        let token = try await dependencies.events.run(.deviceCheck, within: KeyManager.Timeout.relyingParty) {
            try await service.deviceCheckGrant(deviceToken: deviceToken)
        }
        return credential(.deviceCheck, token, authKey: nil)
    }

    private func credential(_ origin: Credential.Origin, _ token: Hallmark.Token, authKey: AuthKey?) -> Credential {
        Credential(origin: origin, authKey: authKey, token: CachedToken(token, dependencies: dependencies))
    }
}
