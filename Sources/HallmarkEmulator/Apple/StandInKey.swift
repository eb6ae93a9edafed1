import Foundation
import HallmarkCrypto
import HallmarkWire

/// The one key that the emulated Apple servers know, as if Apple's portal had made it.
package struct StandInKey: Sendable, Codable {
    /// It differs from the App ID's prefix, as the team ID of an older app can.
    package static let teamID = "STANDINTM1"
    package static let keyID = "STANDINKEY"

    private let key: PrivateKey

    private enum CodingKeys: String, CodingKey {
        case key
    }

    package init() throws { key = try PrivateKey() }

    /// The `.p8` file's text.
    package func pem() throws -> String {
        let lines = try key.privateKeyInfo().base64EncodedString(options: [
            .lineLength64Characters, .endLineWithLineFeed,
        ])
        return "-----BEGIN PRIVATE KEY-----\n\(lines.trimmed)\n-----END PRIVATE KEY-----\n"
    }

    /// Checks a JWT by Apple's rules for a provider token.
    func require(_ token: String, at now: Date) throws(AppleFailure) {
        struct Claims: Decodable {
            let iss: String
            let iat: Int64
        }
        guard let jws = try? JWS(parsing: Data(token.utf8), name: "") else { throw .badAuthorization }
        guard jws.header.alg == "ES256" else { throw .badAuthorization }
        guard let claims = try? JSON.decode(Claims.self, from: jws.payload, name: "") else { throw .badAuthorization }
        guard jws.header.kid == Self.keyID else { throw .invalidAuthorization }
        guard claims.iss == Self.teamID else { throw .invalidAuthorization }
        guard (try? jws.isSigned(by: PublicKey(point: key.point))) == true else { throw .invalidAuthorization }
        guard abs(now.timeIntervalSince(Date(unixSeconds: claims.iat))) <= 3600 else { throw .expiredAuthorization }
    }
}
