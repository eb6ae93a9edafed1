/// The protocol's paths.
package enum Route {
    package static let challenge = "/v1/challenge"
    package static let register = "/v1/apple/register"
    package static let renew = "/v1/apple/renew"
    package static let delegate = "/v1/apple/delegate"
    package static let deviceCheck = "/v1/apple/device-check"
    package static let androidRegister = "/v1/android/register"
    package static let androidRenew = "/v1/android/renew"
    package static let debug = "/v1/debug"
    package static let clientAttestations = "/v1/client-attestations"
    /// A list's number follows.
    package static let statusLists = "/v1/status-lists/"
    package static let config = "/v1/config"
    package static let reports = "/v1/reports"
    package static let jwks = "/.well-known/jwks.json"
    package static let discovery = "/.well-known/openid-configuration"
}

/// The protocol's own headers.
package enum HeaderName {
    package static let token = "Hallmark-Token"
    package static let proof = "Hallmark-Proof"
    package static let assertion = "Hallmark-Assertion"
    package static let unavailable = "Hallmark-Unavailable"
    package static let key = "Hallmark-Key"
    package static let failover = "Hallmark-Failover"
    package static let rateLimitStatus = "Hallmark-Rate-Limit-Status"
    package static let verdict = "Hallmark-Verdict"
    package static let instance = "Hallmark-Instance"
    package static let kind = "Hallmark-Kind"
    package static let flags = "Hallmark-Flags"
    package static let bodyHash = "Hallmark-Body-SHA256"
    package static let error = "Hallmark-Error"
    package static let action = "Hallmark-Action"
    package static let mode = "Hallmark-Mode"
    package static let requestID = "Hallmark-Request-ID"
    package static let retryAfter = "Retry-After"
    package static let clientAttestation = "OAuth-Client-Attestation"
    package static let clientAttestationProof = "OAuth-Client-Attestation-PoP"

    /// The headers that `/v1/check` always sets. A proxy must overwrite the client's own with them.
    package static let ofVerdict = [verdict, instance, kind, flags, bodyHash, error, action]
}

package enum MediaType {
    package static let json = "application/json"
    package static let problem = "application/problem+json"
    package static let jwt = "application/jwt"
    package static let statusList = "application/statuslist+jwt"
}

/// The `typ` headers that keep one kind of JWS from being accepted as another.
package enum JWSType {
    package static let token = "hallmark+jwt"
    /// The alternative `typ` of a token, for JWT libraries that accept no other.
    package static let plainToken = "JWT"
    package static let possession = "hallmark-pop+jwt"
    package static let proof = "dpop+jwt"
    package static let challenge = "hallmark-challenge+jwt"
    package static let clientAttestation = "oauth-client-attestation+jwt"
    package static let clientAttestationProof = "oauth-client-attestation-pop+jwt"
    package static let statusList = "statuslist+jwt"
}
