package import Foundation
import HallmarkCrypto
import HallmarkWire

/// Emulates Apple's and Google's certificate authorities. One root takes the place of all of theirs.
///
/// Its certificates have the curves, digests and constraints of Apple's, and are valid from 2020 to 2100, so
/// that tests may choose their time. Its encoded form holds its private keys.
public struct TestAuthority: Sendable, Codable {
    package let root: Identity
    package let intermediate: Identity
    package let receiptAuthority: Identity
    package let receiptSigner: Identity

    private enum CodingKeys: String, CodingKey {
        case root, intermediate, receiptAuthority, receiptSigner
    }

    package static let lifetime = Date(unixSeconds: 1_577_836_800)...Date(unixSeconds: 4_102_444_800)

    /// Makes an authority with new keys.
    public init() throws { try self.init(root: nil) }

    /// Makes new intermediates, under `root` if there is one.
    package init(root existingRoot: Identity?, validity: ClosedRange<Date> = lifetime) throws {
        let root = try existingRoot ?? Self.authority("Test App Attestation Root CA", .p384, nil, Self.lifetime)
        self.root = root
        intermediate = try Self.authority("Test App Attestation CA 1", .p384, root, validity, pathLength: 0)
        receiptAuthority = try Self.authority("Test Application Integration CA", .p256, root, Self.lifetime)
        receiptSigner = try Self.signer(under: receiptAuthority, validity: validity, isMarked: true)
    }

    /// The root certificate, for `TrustRoots.test(rootPEM:)`, `AndroidRoots(pem:)` and `hallmark serve --test-root`.
    public var rootPEM: String {
        let lines = root.certificate.base64EncodedString(options: [.lineLength64Characters, .endLineWithLineFeed])
        return "-----BEGIN CERTIFICATE-----\n\(lines.trimmed)\n-----END CERTIFICATE-----\n"
    }

    static func signer(under issuer: Identity, validity: ClosedRange<Date>, isMarked: Bool) throws -> Identity {
        let key = try PrivateKey()
        return try Identity(
            "Test Receipt Signing", key: key, issuer: issuer, validity: validity, digest: .sha256,
            extensions: [.notAuthority, .signerUsage] + CertificateExtension.keyIdentifiers(of: key, issuer: issuer)
                + (isMarked ? [.apple([12, 15], ASN1Writer.null)] : []))
    }

    private static func authority(
        _ name: String, _ curve: PrivateKey.Curve, _ issuer: Identity?, _ validity: ClosedRange<Date>,
        pathLength: UInt64? = nil
    ) throws -> Identity {
        let key = try PrivateKey(curve: curve)
        return try Identity(
            name, key: key, issuer: issuer, validity: validity, digest: .sha384,
            extensions: CertificateExtension.authority(pathLength: pathLength)
                + CertificateExtension.keyIdentifiers(of: key, issuer: issuer))
    }
}
