public import HallmarkVerifier

/// The two bits that Apple keeps for one phone and one team. All of the team's apps share them.
public struct DeviceBits: Sendable, Equatable {
    /// The first bit.
    public let bit0: Bool
    /// The second bit.
    public let bit1: Bool
    /// The month of the last update, such as `2026-11`.
    public let lastUpdate: String
}

/// The result of exchanging a receipt.
public struct ReceiptExchange: Sendable {
    /// Later releases may add outcomes.
    public struct Outcome: Hashable, Sendable, CustomStringConvertible {
        /// Its name, such as `too_early`.
        public let description: String

        /// There is a new receipt.
        public static let refreshed = Outcome(description: "refreshed")
        /// The old receipt's not-before date has not come. Keep it.
        public static let tooEarly = Outcome(description: "too_early")
        /// Apple has no data for this phone now, which is usual after 30 days. Keep the old receipt.
        public static let noData = Outcome(description: "no_data")
    }

    /// What happened.
    public let outcome: Outcome
    /// If it was refreshed, the new receipt, verified and with its risk metric. Store it in place of the old.
    public let receipt: Receipt?
}
