package import Foundation
package import HallmarkCrypto
package import HallmarkWire

/// Makes and signs tokens.
package struct TokenIssuer: Sendable {
    /// The kinds of token that have no instance, and so do not pass through the ``AdmissionPipeline``.
    package enum KindWithoutInstance { case debug, deviceCheck }

    private let issuer: String
    private let lifetime: TimeInterval
    private let config: ConfigCache

    /// The largest value of the setting.
    static let longestLifetime: TimeInterval = 86_400
    /// Some JWT libraries refuse a token that was issued even two seconds ahead of their clock.
    static let backdating: Int64 = 10

    package init(issuer: String, lifetime: TimeInterval, config: ConfigCache) {
        self.issuer = issuer
        self.lifetime = lifetime
        self.config = config
    }

    func grant(to admitted: Admitted<some InstanceRequest>, at now: Date) async throws -> Grant {
        guard admitted.admission?.challenge != nil else { throw RouteFault.noChallengeSpent }
        let sender = admitted.sender
        return try await grant(
            to: sender.id, appID: sender.appID, kind: sender.kind, flags: admitted.flags,
            authKey: admitted.instance?.enrolment.authKey, validFrom: admitted.instance?.state.validFrom ?? 0, at: now)
    }

    package func grant(
        _ kind: KindWithoutInstance, to id: InstanceID, appID: String, flags: [String], authKey: Data?, at now: Date
    ) async throws -> Grant {
        try await grant(
            to: id, appID: appID, kind: kind == .debug ? .debug : .deviceCheck, flags: flags, authKey: authKey, at: now)
    }

    private func grant(
        to id: InstanceID, appID: String, kind: TokenKind, flags: [String], authKey: Data?, validFrom: Int64 = 0,
        at now: Date
    )
        async throws -> Grant
    {
        let keyring = config.lastKnown.keyring
        let claims = TokenClaims(
            iss: issuer, sub: id.hex,
            aud: TokenClaims.audience(appID: appID, kind: kind, underTestRoot: keyring.isUnderTestRoot),
            iat: max(now.unixSeconds - Self.backdating, validFrom), exp: (now + lifetime).unixSeconds,
            jti: try keyring.tokenIDPrefix + randomBytes(16).base64URL, kind: kind, flags: flags,
            authKey: authKey.map(JWK.init))
        let token = try await keyring.sign(JSON.encode(claims), at: now)
        return Grant(instanceID: claims.sub, token: token, expiresIn: Int(lifetime), serverTime: now.unixSeconds)
    }
}
