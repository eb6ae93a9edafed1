import Foundation
import HallmarkWire

/// The part of an attestation's authenticator data that describes the new key.
struct AttestedCredential {
    var aaguid = Data()
    var id = Data()
    /// The COSE key, as an uncompressed point.
    var publicKey = Data()

    mutating func read(from input: inout ByteReader) throws {
        aaguid = try input.take(16)
        id = try input.take(Int(input.number(ofLength: 2)))
        let key = try CBOR(takingFrom: &input)
        // RFC 9053: the algorithm is ES256.
        let notES256 = FormError("has a key that is not for ES256")
        guard key[label: 3] == .integer(-7) else { throw notES256 }
        guard let point = key.p256Point else { throw notES256 }
        publicKey = point
    }

    var environment: AppAttestEnvironment? {
        switch String(decoding: aaguid, as: UTF8.self) {
        case "appattest\0\0\0\0\0\0\0": .production
        // Phones send the first. One of Apple's pages names the second.
        case "appattestdevelop", "appattestsandbox": .development
        default: nil
        }
    }
}
