import Foundation
import HallmarkWire

/// Builds tokens, headers and signatures from the credential.
extension Coordinator: EvidenceSource {
    func token() async throws -> Hallmark.Token {
        let (credential, cachedToken) = try await credentialWithToken()
        var token = Hallmark.Token(
            value: cachedToken.value, expiresIn: cachedToken.lifetime.remaining(at: dependencies.clock.now))
        token.isWeaker = credential.origin != .attestation
        return token
    }

    func headers(for target: RequestTarget, level: Hallmark.Level) async throws -> [String: String] {
        switch level.kind {
        case .token:
            return [HeaderName.token: try await credentialWithToken().token.value]
        case .proof:
            return try await proofHeaders(for: target)
        case .assertion:
            let (credential, token) = try await credentialWithToken()
            // A guard that accepts debug tokens takes their proofs in place of assertions.
            if credential.origin == .debugSecret { return try await proofHeaders(for: target) }
            let assertion = try await assertionHeader(for: target)
            // The token is for a guard at the token level. Signing may have replaced a dead key, and its token with it.
            return [HeaderName.token: cachedToken() ?? token.value, HeaderName.assertion: assertion]
        }
    }

    nonisolated func cachedToken() -> String? {
        guard dependencies.configuration.inMemory.isEnabled else { return nil }
        guard let token = cachedSnapshot.withLock({ $0?.token }) else { return nil }
        return token.isUsable(at: dependencies.clock.now) ? token.value : nil
    }

    func sign(_ payload: Data) async throws -> Hallmark.Signature {
        try await replacingDeadKey(in: credentialForKeys()) { credential in
            let key = try authKey(in: credential)
            return Hallmark.Signature(
                rawRepresentation: try keys.signature(by: key, of: credential.key, over: payload),
                publicKey: key.publicKey)
        }
    }

    func withKey<Reply: Sendable>(_ use: @escaping @Sendable (AttestKey) async throws -> Reply) async throws -> Reply {
        try await replacingDeadKey(in: credentialForKeys()) { credential in
            guard let key = credential.key else { throw missing("an App Attest key", at: .assert) }
            // Only a `Refusal` becomes a `HallmarkError`. The relying party's other errors reach the caller unchanged.
            do {
                let reply = try await use(keys.makeAttestKey(for: key))
                keys.recordSuccess(of: key, at: .renew)
                return reply
            } catch let refusal as Refusal {
                throw dependencies.events.record(HallmarkError(refusal, at: .assert))
            }
        }
    }

    func deviceToken() async throws -> Data {
        guard await dependencies.configuration.fresh().isEnabled else { throw HallmarkError.disabled }
        return try await keys.deviceToken()
    }

    func credentialWithToken() async throws -> (credential: Credential, token: CachedToken) {
        guard dependencies.renewal != nil else {
            throw HallmarkError(
                .misuse, at: .renew, "This backend grants no tokens. Give a relying party for renewing.")
        }
        let credential = try await credential { $0.token?.isUsable(at: dependencies.clock.now) == true }
        guard let token = credential.token else { throw missing("a token", at: .renew) }
        return (credential, token)
    }

    /// Also accepts a weaker grant, which has no key. Otherwise every call would fetch another such grant.
    private func credentialForKeys() async throws -> Credential {
        try await credential { $0.key != nil || $0.token?.isUsable(at: dependencies.clock.now) == true }
    }

    /// Runs `work`. If it finds that the key is dead, replaces the key and runs `work` once more.
    func replacingDeadKey<Value: Sendable>(
        in credential: Credential, _ work: (Credential) async throws -> Value
    ) async throws -> Value {
        do { return try await work(credential) } catch let error as HallmarkError {
            guard let key = credential.key else { throw error }
            guard try keys.shouldReplace(key, after: error) else { throw error }
            return try await work(replace(key))
        }
    }

    private func authKey(in credential: Credential) throws -> AuthKey {
        guard let key = credential.authKey else { throw missing("an auth key", at: .sign) }
        return key
    }

    private func proofHeaders(for target: RequestTarget) async throws -> [String: String] {
        try await replacingDeadKey(in: credentialWithToken().credential) { credential in
            let key = try authKey(in: credential)
            guard let token = credential.token else { throw missing("a token", at: .renew) }
            let claims = ProofClaims(
                jti: UUID().uuidString, htm: target.method, htu: target.urlWithoutQuery,
                iat: token.issuerTime(at: dependencies.clock.now),
                ath: dependencies.platform.sha256(Data(token.value.utf8)), query: target.query,
                bodyHash: target.bodyHash(by: dependencies.platform))
            let proof = try JWSHeader(alg: "ES256", typ: JWSType.proof, jwk: JWK(point: key.publicKey))
                .compactJWS(of: JSON.encode(claims)) { try keys.signature(by: key, of: credential.key, over: $0) }
            return [HeaderName.token: token.value, HeaderName.proof: proof]
        }
    }

    private func assertionHeader(for target: RequestTarget) async throws -> String {
        let challenge = try await challenges.current()
        let bodyHash = target.bodyHash(by: dependencies.platform)
        return try await withKey { key in
            let text = try JSON.encode(
                RequestText(
                    challenge: challenge, instanceID: key.instanceID, method: target.method, url: target.url,
                    bodyHash: bodyHash))
            return try await text.base64URL + "." + key.assertion(over: text).base64URL
        }
    }

    func missing(_ what: String, at stage: Hallmark.Stage) -> HallmarkError {
        HallmarkError(.unsupported, at: stage, "This needs \(what), which a weaker grant does not give.")
    }
}

extension HallmarkError {
    static let disabled = HallmarkError(.disabled, at: .configuration, "The SDK is turned off remotely.")
    static let forgotten = HallmarkError(.forgotten, at: .request, "The account was forgotten meanwhile.")
}
