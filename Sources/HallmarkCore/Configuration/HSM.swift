package import Foundation

/// A hardware security module, which signs with keys that never leave it. Its methods throw ``HSMError``.
package protocol HSM: Sendable {
    var tokenLabel: String { get }

    /// The key that the settings name, to which the next rotation moves. Nil if that should make a key in the database.
    var wantedKeyLabel: String? { get }

    /// Finds a P-256 key pair, and checks that it signs.
    func examineKey(labelled label: String) async throws -> (key: HSMKey, isExtractable: Bool)

    /// Returns the ES256 signature: r and s, of 32 bytes each.
    func sign(_ message: Data, with key: HSMKey) async throws -> Data
}

/// What the database keeps of a key that is in an HSM.
package struct HSMKey: Sendable, Hashable, Codable {
    package let label: String
    /// The public key, as an uncompressed point.
    package let point: Data

    /// What a key signs to show that it works.
    package static let checkMessage = Data("hallmark key check".utf8)

    private enum CodingKeys: String, CodingKey { case label, point }

    package init(label: String, point: Data) {
        self.label = label
        self.point = point
    }
}

/// It never holds the PIN. A request that meets one gets `unavailable`.
package struct HSMError: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}
