package import Foundation
import HallmarkCrypto

/// The certificates that vouch for one signing key, for `x5c`.
package struct CertificateChain: Sendable, Equatable {
    /// DER in standard base64, leaf first.
    let encoded: [String]
    /// The leaf's public key.
    package let point: Data
    /// When the first of the certificates expires.
    package let expiresAt: Date

    /// A longer chain would not fit in the request headers that servers commonly accept.
    private static let sizeLimit = 5000

    package init(pem: String) throws {
        let certificates = try Certificate.all(inPEM: pem)
        guard let leaf = certificates.first else { throw StartError("it holds no certificate in PEM") }
        guard (try? PublicKey(point: leaf.publicKeyBytes)) != nil else {
            throw StartError("its first certificate is not of a P-256 key. Put the signing key's certificate first")
        }
        guard certificates.map(\.der.count).reduce(0, +) <= Self.sizeLimit else {
            throw StartError("its certificates have over \(Self.sizeLimit) bytes in DER. Leave the root out")
        }
        encoded = certificates.map { $0.der.base64EncodedString() }
        point = leaf.publicKeyBytes
        expiresAt = try certificates.map { try $0.validity().upperBound }.min() ?? .distantPast
    }
}
