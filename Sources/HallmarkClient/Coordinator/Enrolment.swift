import Foundation
import HallmarkWire

/// Enrols one new key: it makes the key, fetches client data, attests the key, and registers it.
///
/// Each state is saved before the step that needs it, so a killed app resumes where it stopped.
struct Enrolment {
    private let keys: KeyManager
    private let configuration: RemoteConfiguration
    /// Whether a pending key was discarded, which leads to a longer backoff.
    private(set) var didDiscardKey = false

    private var dependencies: Dependencies { keys.dependencies }
    private var record: Saved<KeyRecord> { keys.record }

    /// A Hallmark service accepts an attestation's challenge for 24 hours, and this leaves a margin.
    private static let clientDataSeconds: TimeInterval = 23 * 3600

    init(keys: KeyManager, configuration: RemoteConfiguration) {
        self.keys = keys
        self.configuration = configuration
    }

    /// Returns the record once its enrolled key is no longer `old`. It makes one key at most.
    mutating func run(replacing old: Key?) async throws -> KeyRecord {
        try keys.retryPendingWrites()
        var hasMadeKey = false
        while true {
            try Task.checkCancellation()
            let state = try record.load()
            if let enrolled = state.enrolled, enrolled.id != old?.id { return state }
            guard let pending = state.pending else {
                guard !hasMadeKey else { throw HallmarkError(.storage, at: .storage, "The new key was not kept.") }
                hasMadeKey = true
                try await makeKey()
                continue
            }
            do {
                try await advance(pending)
            } catch let error as HallmarkError {
                guard try isObsolete(pending, after: error) || keys.shouldReplace(pending.key, after: error) else {
                    throw error
                }
                // The service may have registered this key already, so the key is kept unless a new one can be made. If
                // none can, the failure is the system's and not the key's.
                if error.appleCode == PlatformError.unknownSystemFailure.code, !hasMadeKey {
                    hasMadeKey = true
                    try await makeKey(inPlaceOf: pending.key)
                    continue
                }
                // If a late attestation was saved meanwhile, Apple only refused to attest the key twice, so the key is
                // kept.
                let wasDiscarded = try record.update { state in
                    guard state.pending?.key.id == pending.key.id else { return false }
                    guard state.pending?.attestation == pending.attestation else { return false }
                    state.pending = nil
                    return true
                }
                didDiscardKey = didDiscardKey || wasDiscarded
                if wasDiscarded, hasMadeKey { throw error }
            }
        }
    }

    private func advance(_ pending: PendingKey) async throws {
        if let attestation = pending.attestation, let clientData = pending.clientData {
            return try await enrol(pending.key, attestation: attestation, clientData: clientData)
        }
        if let clientData = pending.clientData, pending.clientDataLifetime?.isOver(at: dependencies.clock.now) == false
        {
            return try await attest(pending.key, over: clientData)
        }
        try await fetchClientData(for: pending.key)
    }

    private func makeKey(inPlaceOf failing: Key? = nil) async throws {
        let (bucket, wait) = try dependencies.installState.update { state in
            let bucket = state.rolloutBucket ?? dependencies.options.random() * 100
            state.rolloutBucket = bucket
            let wait = state.waitForKey(
                account: record.name, perDay: configuration.keysPerDay, at: dependencies.clock.now)
            return (bucket, wait)
        }
        guard bucket < configuration.rolloutPercent else {
            throw HallmarkError(.rollout, at: .generateKey, "The rollout has not reached this phone.")
        }
        if let wait { throw budgetSpent(for: wait) }

        let platform = dependencies.platform
        let extensionID = dependencies.app.isExtension ? dependencies.app.bundleID : nil
        let key = try await dependencies.events.run(.generateKey, within: KeyManager.Timeout.local) {
            let authKey = try platform.makeAuthKey()
            let id = try await platform.generateKey()
            let instanceID = try platform.sha256(Data(anyBase64: id)).prefix(16).hex
            return Key(id: id, instanceID: instanceID, authKey: authKey, extensionID: extensionID)
        }
        try Task.checkCancellation()
        let made = PendingKey(key: key, appVersion: dependencies.app.version)
        try keys.saveOrQueue { if $0.pending == nil || $0.pending?.key.id == failing?.id { $0.pending = made } }
    }

    private func fetchClientData(for key: Key) async throws {
        let party = dependencies.attestationParty
        let clientData = try await keys.exchange(.challenge, using: key) { try await party.clientData(for: $0) }
        try record.update { state in
            guard state.pending?.key.id == key.id else { return }
            guard state.pending?.attestation == nil else { return }
            state.pending?.clientData = clientData
            state.pending?.clientDataLifetime = Period(start: dependencies.clock.now, seconds: Self.clientDataSeconds)
        }
    }

    private func attest(_ key: Key, over clientData: Data) async throws {
        let platform = dependencies.platform
        let keys = self.keys
        let wait = try dependencies.installState.update {
            $0.charge(
                keyHash: key.keyHash, account: record.name, perDay: configuration.keysPerDay, at: dependencies.clock.now
            )
        }
        if let wait { throw budgetSpent(for: wait) }

        try await dependencies.events.run(.attest, keyHash: key.keyHash, within: KeyManager.Timeout.attestation) {
            let attestation = try await platform.attestKey(key.id, clientDataHash: platform.sha256(clientData))
            // Apple attests a key only once, so even a late attestation is saved if the key is still pending.
            try keys.saveOrQueue { state in
                guard state.pending?.key.id == key.id else { return }
                guard state.pending?.attestation == nil else { return }
                state.pending?.clientData = clientData
                state.pending?.attestation = attestation
                state.pending?.key.health = KeyHealth()
            }
        }
    }

    private func enrol(_ key: Key, attestation: Data, clientData: Data) async throws {
        let party = dependencies.attestationParty
        let start = dependencies.clock.now
        let token = try await keys.exchange(.register, using: key) {
            try await party.enrol($0, attestation: attestation, clientData: clientData)
        }
        try record.update { state in
            guard state.pending?.key.id == key.id else { return }
            state = KeyRecord(
                enrolled: key.withHealthReset,
                token: token.map { CachedToken($0, exchangeStart: start, dependencies: dependencies) })
        }
    }

    /// Whether the service refused an attestation that this process inherited, when its own might be accepted.
    private func isObsolete(_ pending: PendingKey, after error: HallmarkError) -> Bool {
        // An extension may have attested under its own App ID.
        if pending.key.extensionID != nil, !dependencies.app.isExtension, error.serviceCode == .wrongApp { return true }
        // A TestFlight build inherits the attestation of the Xcode build that it replaces.
        guard pending.appVersion != dependencies.app.version else { return false }
        return [.wrongEnvironment, .wrongCategory].contains(error.serviceCode)
    }

    private func budgetSpent(for wait: TimeInterval) -> HallmarkError {
        var error = HallmarkError(.keyBudgetSpent, at: .generateKey, "The app has used all of today's keys.")
        error.retryAfter = wait
        return dependencies.events.record(error)
    }
}
