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
        // RFC 9053: key type EC2, algorithm ES256, curve P-256.
        let key = try CBOR(takingFrom: &input)
        guard key[label: 1] == .integer(2), key[label: 3] == .integer(-7), key[label: -1] == .integer(1),
            let x = key[label: -2]?.bytes, let y = key[label: -3]?.bytes, x.count == 32, y.count == 32
        else { throw FormError("has a key that is not for ES256") }
        publicKey = Data([4]) + x + y
    }

    var environment: AppAttestEnvironment? {
        switch String(decoding: aaguid, as: UTF8.self) {
        case "appattest\0\0\0\0\0\0\0": .production
        // Devices send the first. One of Apple's pages names the second.
        case "appattestdevelop", "appattestsandbox": .development
        default: nil
        }
    }
}
