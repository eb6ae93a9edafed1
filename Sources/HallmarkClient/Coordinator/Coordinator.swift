import Foundation
import HallmarkWire

/// Caches one account's credential. Concurrent callers share one attempt to get a new one.
actor Coordinator {
    let keys: KeyManager
    let dependencies: Dependencies
    var refresh = RefreshState()
    let challenges: ChallengeCache
    let serverKeys: ServerKeys
    var clientAttestations = ClientAttestationCache()

    /// Requests read this without entering the actor, which a slow Keychain call may be blocking.
    nonisolated let cachedSnapshot = Locked<Credential?>(nil)
    private(set) var cached: Credential? {
        didSet { cachedSnapshot.withLock { [cached] in $0 = cached } }
    }
    /// The backoff is also kept in memory, so that it applies even if the disk is full.
    private(set) var backoff: Backoff?
    private let savedBackoff: Saved<Backoff?>
    private var hasLoaded = false
    private var running: Task<Credential, any Error>?
    private var deadKeyID: String?
    /// Set when App Attest turns out to be unsupported. The SDK does not call it again in this launch.
    private var unsupported: HallmarkError?
    private var discardCooldown: Period?
    private var replaceCooldown: Period?

    init(account: String?, dependencies: Dependencies) {
        self.dependencies = dependencies
        keys = KeyManager(account: account, dependencies: dependencies)
        challenges = ChallengeCache(dependencies: dependencies)
        serverKeys = ServerKeys(account: account, dependencies: dependencies)
        savedBackoff = dependencies.backoff(of: account)
    }

    /// Returns the cached credential if it is sufficient, and otherwise a new one.
    func credential(where isSufficient: (Credential) -> Bool) async throws -> Credential {
        // Each renewal refreshes the configuration. A backend with no tokens has no renewals, so it is refreshed here.
        let configuration =
            dependencies.renewal == nil
            ? await dependencies.configuration.fresh() : await dependencies.configuration.current
        if configuration.isEnabled {
            try loadOnce()
            if let cached, isSufficient(cached) { return cached }
        }
        return try await attempt()
    }

    /// Joins the running attempt, or starts one. Cancelling one caller does not cancel the attempt.
    func attempt() async throws -> Credential {
        let shared = running ?? Task { try await runAttempt() }
        running = shared
        return try await Race().run { try await shared.value }
    }

    func replace(_ dead: Key) async throws -> Credential {
        while let running { _ = await running.result }
        if let cached, cached.key?.id != dead.id { return cached }
        deadKeyID = dead.id
        return try await attempt()
    }

    func forget() async throws {
        stopRefreshing()
        while let fetch = clientAttestations.fetches.values.first {
            fetch.cancel()
            _ = await fetch.result
        }
        while let running {
            running.cancel()
            _ = await running.result
        }
        cached = nil
        backoff = nil
        clientAttestations = ClientAttestationCache()
        try keys.forget()
        try serverKeys.forget()
        try savedBackoff.update { $0 = nil }
    }

    func discard(_ stale: StaleEvidence) async -> Bool {
        let refused: String?
        switch stale {
        case .challenge:
            await challenges.discard()
            return true
        case .tokenFromBeforeUpdate(let token):
            if isReplaced(token) { return true }
            guard cached?.token?.appVersion != dependencies.app.version else { return false }
            refused = token
        case .token(let token):
            refused = token
        }
        guard cached?.token != nil else { return true }
        if isReplaced(refused) { return true }
        // A guard that refuses every token must not turn each request into a renewal.
        let now = dependencies.clock.now
        guard discardCooldown?.isOver(at: now) ?? true else { return false }
        discardCooldown = Period(start: now, seconds: 30)
        // Saving rounds a token's dates, so only the values can be compared.
        let discarded = cached?.token?.value
        cached?.token = nil
        keys.record.updateOrReport { if $0.token?.value == discarded { $0.token = nil } }
        return true
    }

    func replaceToken(_ token: String) async {
        guard token == cached?.token?.value else { return }
        // The 401 may be about the user's login, so it must not turn each request into a renewal.
        if running == nil {
            let now = dependencies.clock.now
            guard replaceCooldown?.isOver(at: now) ?? true else { return }
            replaceCooldown = Period(start: now, seconds: 60)
        }
        _ = try? await attempt()
    }

    func loadOnce() throws {
        guard !hasLoaded else { return }
        do {
            try keys.account?.validateAsLabel("The account", limit: Limits.account)
            let record = try keys.record.load()
            backoff = try savedBackoff.load()
            cached = Credential(record, in: dependencies.app)
        } catch let problem as Problem {
            throw HallmarkError(.misuse, at: .request, problem.detail)
        } catch let error as HallmarkError {
            throw dependencies.events.record(error)
        }
        hasLoaded = true
    }

    /// Whether a request carried a token that is no longer the cached one.
    private func isReplaced(_ sent: String?) -> Bool { sent != nil && sent != cached?.token?.value }

    private func runAttempt() async throws -> Credential {
        let configuration = await dependencies.configuration.fresh()
        var attempt = Attempt(keys: keys, configuration: configuration)
        var failure: HallmarkError?
        let signalChanges = refresh.signalChanges
        defer {
            // The attempt may not have sent a signal change that arrived while it ran, so that change stays pending.
            if failure == nil, refresh.signalChanges == signalChanges { refresh.signalChanges = 0 }
            running = nil
            deadKeyID = nil
            scheduleRefresh(after: failure, configuration)
        }
        do {
            try requireAttemptAllowed(configuration)
        } catch let error as HallmarkError {
            failure = error
            throw error
        }
        do {
            let credential = try await obtainUnexpired(by: &attempt)
            try Task.checkCancellation()
            cached = credential
            setBackoff(nil)
            return credential
        } catch let error as HallmarkError {
            failure = error
            if error.deniesInstall { deleteToken() }
            throw backOff(after: error, didDiscardKey: attempt.didDiscardKey)
        } catch is CancellationError {
            // `forget()` cancelled the attempt but not its callers, so they must not get `CancellationError`.
            throw HallmarkError.forgotten
        }
    }

    /// A backend that checks tokens offline would accept the old token until it expires. The key stays, because
    /// the denial may be lifted.
    func deleteToken() {
        clientAttestations.attestations = [:]
        cached?.token = nil
        keys.record.updateOrReport { $0.token = nil }
    }

    private func requireAttemptAllowed(_ configuration: RemoteConfiguration) throws {
        guard configuration.isEnabled else { throw HallmarkError.disabled }
        try loadOnce()
        let now = dependencies.clock.now
        if let backoff, backoff.remaining(for: dependencies.app.version, at: now) > 0 { throw backoff.error(at: now) }
    }

    /// A token can expire before the SDK reads it, if the app was suspended during the exchange.
    private func obtainUnexpired(by attempt: inout Attempt) async throws -> Credential {
        for _ in 0..<2 {
            let credential = try await obtain(by: &attempt)
            if credential.token?.isStale(at: dependencies.clock.now) != true { return credential }
        }
        throw dependencies.events.record(
            HallmarkError(.timedOut, at: .renew, "Two tokens in a row expired before arriving."))
    }

    private func obtain(by attempt: inout Attempt) async throws -> Credential {
        let weaker = WeakerGrants(keys: keys)
        if let credential = try await weaker.debug() { return credential }
        if let credential = try await keys.migrateLegacyRecord() { return credential }
        do {
            guard try keys.canUseAppAttest() else { return try await weaker.delegated(replacing: cached?.token) }
            if unsupported == nil, !dependencies.platform.isSupported {
                unsupported = dependencies.events.record(
                    HallmarkError(.unsupported, at: .generateKey, "App Attest is not available here."))
            }
            if let unsupported { throw unsupported }
            return try await attempt.run(deadKeyID: deadKeyID)
        } catch var error as HallmarkError {
            // Apple's pages disagree about Action and SSO extensions, so making a key may always fail in one.
            if dependencies.app.isExtension, error.stage == .generateKey, error.cause == .apple {
                error = HallmarkError(.unsupported, at: .generateKey, "App Attest failed in this extension.")
            }
            if error.appleCode == PlatformError.featureUnsupported.code { unsupported = error }
            do {
                if let credential = try await weaker.deviceCheck(after: error) { return credential }
            } catch is HallmarkError where error.cause == .keyBudgetSpent {
                // The budget error is more useful than the fallback's, because it says when to retry.
            }
            throw error
        }
    }

    /// Starts a backoff, unless the failure put no load on Apple or the backend. Returns the error for the caller.
    private func backOff(after error: HallmarkError, didDiscardKey: Bool) -> HallmarkError {
        if error.cause == .storage { return dependencies.events.record(error) }
        if !didDiscardKey {
            if [.unsupported, .offline].contains(error.cause) { return error }
            if error.cause == .rollout, cached?.key == nil { return error }
        }
        let now = dependencies.clock.now
        let next = Backoff(
            after: backoff, error: error, didDiscardKey: didDiscardKey, version: dependencies.app.version,
            random: dependencies.options.random(), at: now)
        setBackoff(next)
        return next.error(at: now)
    }

    private func setBackoff(_ new: Backoff?) {
        guard new != backoff else { return }
        backoff = new
        savedBackoff.updateOrReport { $0 = new }
    }
}
