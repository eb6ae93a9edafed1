/// Why something was refused. One code serves Swift, JSON, logs and the command line.
///
/// Later releases add codes, so a `switch` needs a `default`. The meaning of a code never changes.
public struct ErrorCode: RawRepresentable, Hashable, Sendable, Codable, CustomStringConvertible {
    /// The code as the protocol spells it, such as `wrong_app`.
    public let rawValue: String

    /// Holds any code, including one that this release does not know.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// The same as ``rawValue``.
    public var description: String { rawValue }

    /// The input does not have the required form.
    public static let malformed = ErrorCode(rawValue: "malformed")
    /// The input is over a size limit.
    public static let tooLarge = ErrorCode(rawValue: "too_large")
    /// The certificates do not lead to the pinned root.
    public static let untrustedChain = ErrorCode(rawValue: "untrusted_chain")
    /// A certificate is not valid at the time of the check.
    public static let certificateExpired = ErrorCode(rawValue: "certificate_expired")
    /// The attestation was made over other client data.
    public static let nonceMismatch = ErrorCode(rawValue: "nonce_mismatch")
    /// The attestation is of another key than the key ID names.
    public static let keyMismatch = ErrorCode(rawValue: "key_mismatch")
    /// The attested key has signed before.
    public static let counterNotZero = ErrorCode(rawValue: "counter_not_zero")
    /// The assertion was made by another key, or over other client data.
    public static let badSignature = ErrorCode(rawValue: "bad_signature")
    /// The assertion's counter has been used, or is too old to tell.
    public static let replayed = ErrorCode(rawValue: "replayed")
    /// The evidence is for another App ID.
    public static let wrongApp = ErrorCode(rawValue: "wrong_app")
    /// The key belongs to an App Attest environment that is not accepted.
    public static let wrongEnvironment = ErrorCode(rawValue: "wrong_environment")
    /// The app was signed in a way that is not accepted.
    public static let wrongCategory = ErrorCode(rawValue: "wrong_category")
    /// The Mac runs without System Integrity Protection or Full Security.
    public static let insecureMac = ErrorCode(rawValue: "insecure_mac")
    /// This version of the app is not accepted.
    public static let updateRequired = ErrorCode(rawValue: "update_required")
    /// The receipt is missing, or fails one of Apple's steps.
    public static let receiptInvalid = ErrorCode(rawValue: "receipt_invalid")

    /// The token is not one that the service signed.
    public static let tokenInvalid = ErrorCode(rawValue: "token_invalid")
    /// The token has expired.
    public static let tokenExpired = ErrorCode(rawValue: "token_expired")
    /// The proof is not by the token's auth key, or is for another token.
    public static let proofInvalid = ErrorCode(rawValue: "proof_invalid")
    /// The proof was not made within a minute of now.
    public static let proofExpired = ErrorCode(rawValue: "proof_expired")
    /// The evidence was made for another method, URL or body.
    public static let requestMismatch = ErrorCode(rawValue: "request_mismatch")
    /// The evidence is of a kind that is not accepted.
    public static let methodNotAccepted = ErrorCode(rawValue: "method_not_accepted")

    /// An admin has revoked the instance.
    public static let revoked = ErrorCode(rawValue: "revoked")
    /// The key, or one that certified it, is listed as leaked.
    public static let leakedKey = ErrorCode(rawValue: "leaked_key")
    /// Policy refuses this phone, and no update would help.
    public static let deviceBlocked = ErrorCode(rawValue: "device_blocked")
    /// Policy refuses how this instance has behaved, or what it reports.
    public static let riskDenied = ErrorCode(rawValue: "risk_denied")
    /// The guard accepts only instances that enrolled longer ago.
    public static let tooNew = ErrorCode(rawValue: "too_new")
    /// The instance is linked to another account.
    public static let accountMismatch = ErrorCode(rawValue: "account_mismatch")
    /// There have been too many requests. Trying later may help.
    public static let rateLimited = ErrorCode(rawValue: "rate_limited")
    /// The service cannot decide just now.
    public static let unavailable = ErrorCode(rawValue: "unavailable")

    package static let notFound = ErrorCode(rawValue: "not_found")
    package static let wrongMethod = ErrorCode(rawValue: "wrong_method")
    package static let wrongService = ErrorCode(rawValue: "wrong_service")
    package static let challengeInvalid = ErrorCode(rawValue: "challenge_invalid")
    package static let challengeExpired = ErrorCode(rawValue: "challenge_expired")
    package static let challengeUsed = ErrorCode(rawValue: "challenge_used")
    package static let attestationExpired = ErrorCode(rawValue: "attestation_expired")
    package static let authKeyRequired = ErrorCode(rawValue: "auth_key_required")
    package static let unknownInstance = ErrorCode(rawValue: "unknown_instance")
    package static let unauthorized = ErrorCode(rawValue: "unauthorized")
    package static let forbidden = ErrorCode(rawValue: "forbidden")
    package static let tokenMissing = ErrorCode(rawValue: "token_missing")
    package static let evidenceMissing = ErrorCode(rawValue: "evidence_missing")
    package static let noRoute = ErrorCode(rawValue: "no_route")
    package static let ambiguousRoute = ErrorCode(rawValue: "ambiguous_route")
    package static let wouldLockOut = ErrorCode(rawValue: "would_lock_out")
    package static let policyChanged = ErrorCode(rawValue: "policy_changed")
    package static let deviceTokenInvalid = ErrorCode(rawValue: "device_token_invalid")
    package static let `internal` = ErrorCode(rawValue: "internal")
}
