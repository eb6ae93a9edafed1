public import Foundation
import HallmarkCrypto
import HallmarkWire

/// A proof that a token's auth key signed one request. Only a successful verification creates one.
///
/// To accept a proof only once, you must still refuse an ``id`` that you have seen, and store this one until
/// ``expiresAt``.
public struct VerifiedProof: Sendable {
    /// Differs for every proof of every instance.
    public let id: Data
    /// When it expires.
    public let expiresAt: Date

    package let bodyHash: Data

    /// How many seconds a proof's `iat` may differ from the current time.
    static let leeway: TimeInterval = 60
}

extension VerifiedToken {
    /// Verifies the value of `Hallmark-Proof` that came with this token.
    /// - Parameters:
    ///   - proof: The header's value.
    ///   - request: The request as you received it.
    ///   - now: The time of the check.
    /// - Throws: ``VerificationError`` with the code `proof_invalid`, `proof_expired`, `request_mismatch` or
    ///   `too_large`.
    public func verifyProof(_ proof: String, of request: GuardedRequest, at now: Date) throws -> VerifiedProof {
        let claims = try signedClaims(of: proof)
        let madeAt = Date(timeIntervalSince1970: claims.iat)
        guard abs(now.timeIntervalSince(madeAt)) <= VerifiedProof.leeway else {
            throw VerificationError(
                .proofExpired,
                "The proof's iat is not within a minute of \(now.rfc3339). Get a new token, and count from its server_time."
            )
        }
        try request.requireSame(
            method: claims.htm, target: RequestURL(claims.htu)?.with(query: claims.query), bodyHash: claims.bodyHash)
        // The ID includes the subject, so that one instance cannot use up another's jti.
        return VerifiedProof(
            id: sha256(Data("\(subject) \(claims.jti)".utf8)), expiresAt: madeAt + VerifiedProof.leeway,
            bodyHash: claims.bodyHash)
    }

    private func signedClaims(of proof: String) throws -> ProofClaims {
        try requireSize(proof.utf8.count, atMost: Limits.headers, of: "proof")
        let jws = try refusingProblems(as: .proofInvalid) { try JWS(parsing: Data(utf8Of: proof), name: "The proof") }
        guard let authKey else {
            throw VerificationError(.proofInvalid, "The token names no auth key, so no proof can go with it.")
        }
        guard jws.header.typ == JWSType.proof else {
            throw VerificationError(.proofInvalid, "The proof's typ must be \(JWSType.proof).")
        }
        guard jws.header.jwk?.d == nil else {
            throw VerificationError(.proofInvalid, "The proof's jwk holds a private key. Send only the public key.")
        }
        let notSigned = VerificationError(
            .proofInvalid, "The proof is not signed by the auth key that the token names.")
        guard jws.header.jwk?.point == authKey else { throw notSigned }
        guard let key = try? PublicKey(point: authKey) else { throw notSigned }
        guard try jws.isSigned(by: key) else { throw notSigned }
        let claims = try refusingProblems(as: .proofInvalid) {
            try JSON.decode(ProofClaims.self, from: jws.payload, name: "The proof")
        }
        guard claims.ath == hash else { throw VerificationError(.proofInvalid, "The proof is for another token.") }
        guard (1...Limits.proofID).contains(claims.jti.utf8.count) else {
            throw VerificationError(.proofInvalid, "The proof's jti must have 1 to \(Limits.proofID) bytes.")
        }
        return claims
    }
}
