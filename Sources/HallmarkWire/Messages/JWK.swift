package import Foundation

/// A P-256 public key as JSON (RFC 7517).
package struct JWK: Sendable, Codable, Equatable {
    package let kty: String
    package let crv: String
    package let x: Data
    package let y: Data
    package var kid: String?
    package var alg: String?
    package var use: String?

    /// `point` is uncompressed: 4, then x, then y.
    package init(point: Data) {
        kty = "EC"
        crv = "P-256"
        x = Data(point.dropFirst().prefix(32))
        y = Data(point.suffix(32))
    }

    /// Nil for any other sort of key. Whether the point is on the curve is not checked here.
    package var point: Data? {
        kty == "EC" && crv == "P-256" && x.count == 32 && y.count == 32 ? Data([4]) + x + y : nil
    }
}

package struct JWKSet: Sendable, Codable {
    package let keys: [JWK]

    package init(keys: [JWK]) { self.keys = keys }
}
