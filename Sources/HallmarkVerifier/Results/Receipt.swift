public import Foundation

/// Apple's signed record of an attestation, which can be exchanged for a risk metric. Only a successful verification
/// creates one.
public struct Receipt: Sendable {
    /// The receipt as Apple signed it, to store and to send back.
    public let bytes: Data
    /// When Apple made it.
    public let createdAt: Date
    /// Apple will not exchange it before this time. Only refreshed receipts have one.
    public let notBefore: Date?
    /// Apple may refuse to exchange it after this time.
    public let expiresAt: Date
    /// About how many keys the phone attested for this app in 30 days. Only refreshed receipts have one.
    public let riskMetric: Int?
}

/// The requirements for a receipt. The defaults are Apple's: it is required, and at most five minutes old.
public struct ReceiptRule: Sendable {
    /// Whether a missing or bad receipt refuses the attestation that it came with. The nonce does not cover the
    /// receipt, so the key can be genuine either way.
    public var isRequired = true
    /// The greatest age, in seconds.
    public var maximumAge: TimeInterval = 300
    /// How many seconds a receipt may seem to come from the future, when your clock trails Apple's.
    public var clockSkew: TimeInterval = 60

    /// Makes Apple's rule.
    public init() {}
}
