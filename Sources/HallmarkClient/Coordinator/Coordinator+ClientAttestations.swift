import Foundation
import HallmarkWire

/// A client attestation, with the key that it vouches for.
struct ClientAttestation: Sendable {
    let headers: ClientAttestationHeaders
    let key: AuthKey
    let instanceID: String
    let lifetime: Period

    /// Leaves a minute, so that it does not expire on its way to the server.
    func isUsable(at now: Date) -> Bool { lifetime.remaining(at: now) > 60 }
}

/// One account's client attestations, by server. They are kept only in memory.
struct ClientAttestationCache {
    var attestations: [String: ClientAttestation] = [:]
    var fetches: [String: Task<ClientAttestation, any Error>] = [:]
    /// The service's last refusal that had a `Retry-After`.
    var wait: (error: HallmarkError, period: Period)?
}

extension Coordinator {
    func clientAttestationHeaders(for server: String, challenge: String?, forceNew: Bool) async throws -> [String:
        String]
    {
        if forceNew { clientAttestations.attestations[server] = nil }
        do { return try await makeHeaders(for: server, challenge: challenge) } catch let failure as ServerKeyFailure {
            guard try serverKeys.deleteIfDead(keyOf: server, after: failure.error) else { throw failure.error }
        }
        clientAttestations.attestations[server] = nil
        do { return try await makeHeaders(for: server, challenge: challenge) } catch let failure as ServerKeyFailure {
            throw failure.error
        }
    }

    private func makeHeaders(for server: String, challenge: String?) async throws -> [String: String] {
        let (credential, token) = try await credentialWithToken()
        let attestation = try await attestation(for: server, of: enrolledKey(in: credential))
        let time = token.issuerTime(at: dependencies.clock.now)
        do {
            return try attestation.headers.make(for: server, challenge: challenge, at: time) {
                try serverKeys.signature(by: attestation.key, of: server, over: $0)
            }
        } catch {
            throw ServerKeyFailure(error: HallmarkError(error, at: .sign))
        }
    }

    /// Concurrent callers share one fetch. Cancelling one of them does not cancel it.
    private func attestation(for server: String, of key: Key) async throws -> ClientAttestation {
        let now = dependencies.clock.now
        clientAttestations.attestations = clientAttestations.attestations.filter {
            $0.value.instanceID == key.instanceID && $0.value.isUsable(at: now)
        }
        if let known = clientAttestations.attestations[server] { return known }
        if var wait = clientAttestations.wait, !wait.period.isOver(at: now) {
            wait.error.retryAfter = wait.period.remaining(at: now)
            throw wait.error
        }
        let shared = clientAttestations.fetches[server] ?? Task { try await fetchAndCache(for: server) }
        clientAttestations.fetches[server] = shared
        return try await Race().run { try await shared.value }
    }

    private func fetchAndCache(for server: String) async throws -> ClientAttestation {
        defer { clientAttestations.fetches[server] = nil }
        do {
            let attestation = try await fetchRenewingIfTold(for: server)
            clientAttestations.attestations[server] = attestation
            return attestation
        } catch let error as HallmarkError {
            if error.deniesInstall { deleteToken() }
            if let seconds = error.retryAfter {
                clientAttestations.wait = (error, Period(start: dependencies.clock.now, seconds: seconds))
            }
            throw error
        } catch is CancellationError {
            throw HallmarkError.forgotten
        }
    }

    private func fetchRenewingIfTold(for server: String) async throws -> ClientAttestation {
        let (credential, token) = try await credentialWithToken()
        do { return try await fetch(for: server, with: credential) } catch let error as HallmarkError {
            guard error.action?.rawValue == Action.renew.rawValue else { throw error }
            guard await discard(.token(token.value)) else { throw error }
            return try await fetch(for: server, with: credentialWithToken().credential)
        }
    }

    private func fetch(for server: String, with credential: Credential) async throws -> ClientAttestation {
        try await replacingDeadKey(in: credential) { credential in
            try Task.checkCancellation()
            let enrolled = try enrolledKey(in: credential)
            guard let service = dependencies.service else { throw Self.needsService }
            let key = try serverKeys.keyToAttest(for: server)
            let start = dependencies.clock.now
            let (headers, seconds) = try await keys.exchange(.clientAttestation, using: enrolled) {
                try await service.clientAttestation(for: key.publicKey, using: $0)
            }
            return ClientAttestation(
                headers: headers, key: key, instanceID: enrolled.instanceID,
                lifetime: Period(start: start, seconds: seconds))
        }
    }

    private func enrolledKey(in credential: Credential) throws -> Key {
        guard let key = credential.key else { throw missing("an App Attest key", at: .clientAttestation) }
        return key
    }

    private static let needsService = HallmarkError(
        .misuse, at: .clientAttestation, "Client attestations need a Hallmark service.")
}

/// Tells a failure of the server's key from a failure of the auth key, which has the same stage.
private struct ServerKeyFailure: Error {
    let error: HallmarkError
}
