package import Foundation
import HallmarkCrypto
import HallmarkWire

extension ConfigSnapshot {
    /// Signs a token's claims again, with a lifetime that has ended. Backends' tests use the result.
    package func expiredCopy(ofToken text: String, at now: Date) async throws -> String {
        guard keyring.isUnderTestRoot else {
            throw Problem(
                .forbidden, "This database trusts real phones. Only a service under --test-root is for tests.")
        }
        _ = try keyring.verificationKeys.authenticate(text, at: now)
        let payload = try JWS(parsing: Data(utf8Of: text), name: "The token").payload
        let claims = try JSON.decode(TokenClaims.self, from: payload, name: "The token")
        // Some JWT libraries allow a minute of leeway.
        let end = now.unixSeconds - 61
        let expired = TokenClaims(
            iss: claims.iss, sub: claims.sub, aud: claims.aud, iat: end - (claims.exp - claims.iat), exp: end,
            jti: claims.jti, kind: claims.kind, flags: claims.flags, authKey: claims.cnf?.jwk)
        return try await keyring.sign(JSON.encode(expired), at: now)
    }
}
