package import Foundation
package import HallmarkCrypto
package import HallmarkWire

/// Makes classic Play Integrity tokens, as Google would for one app.
package struct TestPlayIntegrity: Sendable {
    package var secret: Data
    package var signer: PrivateKey

    package init() throws {
        secret = try randomBytes(32)
        signer = try PrivateKey()
    }

    /// The two keys, as the Play Console gives them.
    package var decryptionKey: String { secret.base64EncodedString() }

    package var verificationKey: String { get throws { try signer.subjectPublicKeyInfo().base64EncodedString() } }

    /// The verdict on a licensed copy of Play's own build, on a certified phone.
    package static func verdict(packageName: String, nonce: Data, at time: Date) -> [String: [String: JSONValue]] {
        [
            "requestDetails": [
                "requestPackageName": .string(packageName), "nonce": .string(nonce.base64URL),
                "timestampMillis": .string(String(time.unixSeconds * 1000)),
            ],
            "appIntegrity": ["appRecognitionVerdict": .string("PLAY_RECOGNIZED"), "packageName": .string(packageName)],
            "deviceIntegrity": ["deviceRecognitionVerdict": .list([.string("MEETS_DEVICE_INTEGRITY")])],
            "accountDetails": ["appLicensingVerdict": .string("LICENSED")],
        ]
    }

    /// `change` may alter the verdict before it is signed.
    package func token(
        packageName: String, nonce: Data, at time: Date,
        change: (inout [String: [String: JSONValue]]) -> Void = { _ in }
    ) throws -> String {
        var verdict = Self.verdict(packageName: packageName, nonce: nonce, at: time)
        change(&verdict)
        return try token(holding: JSON.encode(verdict))
    }

    package func token(holding payload: Data) throws -> String {
        try encrypt(JWS.sign(payload, type: nil, with: signer))
    }

    /// Always uses `A256KW` and `A256GCM`, whatever `header` says.
    package func encrypt(_ text: String, header: String = #"{"alg":"A256KW","enc":"A256GCM"}"#) throws -> String {
        let contentKey = try AESKey(bytes: randomBytes(32))
        let nonce = try randomBytes(12)
        let encodedHeader = Data(header.utf8).base64URL
        let sealed = try contentKey.seal(Data(text.utf8), nonce: nonce, label: Data(encodedHeader.utf8))
        let parts = [try AESKey(bytes: secret).wrap(contentKey), nonce, sealed.ciphertext, sealed.tag]
        return ([encodedHeader] + parts.map(\.base64URL)).joined(separator: ".")
    }
}
