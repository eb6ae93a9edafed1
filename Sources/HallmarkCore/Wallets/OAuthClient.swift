import Foundation
package import HallmarkWire

/// What an app's client attestations say about it.
package struct OAuthClient: Sendable, Equatable {
    package let id: String
    /// The fixed claims of the EU's wallet profile, or nil if the app does not follow it.
    package let walletClaims: [String: JSONValue]?

    /// In seconds.
    static let attestationLifetime: Int64 = 3600

    package init(id: String, walletClaims: [String: JSONValue]? = nil) {
        self.id = id
        self.walletClaims = walletClaims
    }

    /// How long a list lasts after the day on which it took entries. The EU's profile asks for 31 days from whenever
    /// an attestation is presented.
    var listLifetime: Int64 { walletClaims == nil ? Self.attestationLifetime : 32 * 86_400 }
}
