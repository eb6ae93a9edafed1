package import Foundation
package import HallmarkWire

/// What Apple has stated about a key. Exchanging its receipt updates `hasBadReceipt` and `riskMetric`.
package struct AppleAttributes: Sendable, Equatable {
    package let environment: AppAttestEnvironment
    /// How the build that attested the key was signed.
    package var category: ValidationCategory?
    /// The OS version in Apple's certificate.
    package var certifiedOSVersion: String?
    /// Whether the app reported a different OS version so soon after attesting that no update can explain it.
    package var contradictedCertificate = false
    package var hasBadReceipt = false
    package var riskMetric: RiskMetric?

    package init(environment: AppAttestEnvironment) { self.environment = environment }

    package var isDevelopment: Bool { environment == .development || category == .development }
}

/// About how many keys Apple saw a phone attest in the 30 days before `time`.
package struct RiskMetric: Sendable, Equatable {
    package let keys: Int
    package let time: Date

    /// The metric expires, so that an old count does not deny a user who returns.
    static let lifetime: TimeInterval = 30 * 86_400

    package init(keys: Int, time: Date) {
        self.keys = keys
        self.time = time
    }

    func keys(at now: Date) -> Int? { now.timeIntervalSince(time) < Self.lifetime ? keys : nil }
}
