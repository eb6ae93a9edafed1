package import Foundation
import HallmarkCrypto
package import HallmarkWire

/// A request's body: plain JSON, or JSON inside a JWS by the instance's auth key.
package enum Body: Sendable {
    case bare(Data)
    case signed(Data)
}

/// A parsed body. Its signature is checked later, once the instance and its auth key are known.
package struct SignedBody<Request: Decodable & Sendable>: Sendable {
    package let request: Request
    private let proof: JWS?

    package init(_ body: Body) throws {
        switch body {
        case .bare(let json):
            // Every JWS starts with the base64 of `{"`.
            guard !json.starts(with: "eyJ".utf8) else {
                throw Problem(.malformed, "The body is a JWS, so Content-Type must be \(MediaType.jwt).")
            }
            proof = nil
            request = try JSON.decode(Request.self, from: json, name: "The body")
        case .signed(let text):
            let jws = try JWS(parsing: text, name: "The body")
            guard jws.header.typ == JWSType.possession else { throw Self.wrongHeader }
            guard jws.header.alg == "ES256" else { throw Self.wrongHeader }
            proof = jws
            request = try JSON.decode(Request.self, from: jws.payload, name: "The JWS payload")
        }
    }

    package var hasDERSignature: Bool { proof?.signature.isDERSignature ?? false }

    private static var wrongHeader: Problem {
        Problem(.malformed, "The body's JWS header must have alg ES256 and typ \(JWSType.possession).")
    }

    /// Checks that the body is signed if and only if the key has an auth key, and by that auth key.
    func requireAuthKey(of enrolment: Enrolment, isRequired: Bool) throws {
        switch (enrolment.authKey, proof) {
        case (nil, _) where isRequired:
            throw Problem(
                .authKeyRequired, "This app requires an auth key. Attest a new key, with auth_key in attestation_data.")
        case (nil, nil):
            return
        case (nil, _?):
            throw Problem(
                .proofInvalid, "The body is a JWS, but this key was attested with no auth_key to check it by.")
        case (_?, nil):
            throw Problem(
                .malformed, "This instance has an auth key, so the body must be a JWS by it, sent as \(MediaType.jwt).")
        case (let point?, let proof?):
            guard try proof.isSigned(by: PublicKey(point: point)) else {
                throw Problem(.proofInvalid, "The body was not signed by the auth key that this key was attested with.")
            }
        }
    }
}

extension Data {
    /// Android signs in DER, and a JWS has 64 bytes. Apple's assertions are CBOR maps, which never start like this.
    var isDERSignature: Bool { count != 64 && starts(with: [0x30, UInt8(truncatingIfNeeded: count - 2), 0x02]) }
}

extension Problem {
    package static let derSignature = Problem(
        .malformed, "The signature is in DER. Convert it to 64 bytes: r and then s, each padded to 32.")
}
