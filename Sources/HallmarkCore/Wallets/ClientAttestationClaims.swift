import Foundation
import HallmarkWire

/// The claims of a client attestation. Only the key and the status entry differ between instances of one app.
struct ClientAttestationClaims {
    let issuer: String
    let client: OAuthClient
    let key: Data
    let issuedAt: Int64
    /// The end of the UTC day, after which the list takes no more entries.
    let dayEnd: Int64

    /// Exact times would let two servers match the attestations that one wallet fetched together.
    private static let timeStep: Int64 = 300

    init(issuer: String, client: OAuthClient, key: Data, at now: Date) {
        self.issuer = issuer
        self.client = client
        self.key = key
        issuedAt = (now.unixSeconds - TokenIssuer.backdating) / Self.timeStep * Self.timeStep
        dayEnd = (now.unixSeconds / 86_400 + 1) * 86_400
    }

    var expiresAt: Int64 { issuedAt + OAuthClient.attestationLifetime }

    var listExpiresAt: Int64 { dayEnd + client.listLifetime }

    func encoded(with entry: StatusEntry) throws -> Data {
        let reference: [String: JSONValue] = [
            "idx": .number(Double(entry.index)), "uri": .string(TokenStatusLists.uri(of: entry.list, under: issuer)),
        ]
        let status = JSONValue.object(["status_list": .object(reference)])
        let jwk = try JSON.decode(JSONValue.self, from: JSON.encode(JWK(point: key)), name: "The key")
        var claims = client.walletClaims ?? [:]
        claims["iss"] = .string(issuer)
        claims["sub"] = .string(client.id)
        claims["iat"] = .number(Double(issuedAt))
        claims["exp"] = .number(Double(expiresAt))
        claims["cnf"] = .object(["jwk": jwk])
        claims["status"] = status
        if client.walletClaims != nil {
            claims["client_status"] = .object(["status": status, "exp": .number(Double(listExpiresAt))])
        }
        return try JSON.encode(claims)
    }
}
