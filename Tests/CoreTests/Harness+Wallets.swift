import CHallmarkZlib
import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

/// A client attestation, decoded.
struct Attested {
    let text: String
    let claims: JSONValue
    let list: String
    let index: Int

    init(_ decision: Decision<ClientAttestationReply>) throws {
        text = try decision.result.get().clientAttestation
        claims = try JSONValue(parsing: JWS(parsing: text.bytes, name: "It").payload)
        let entry = claims["status"]?["status_list"]
        list = try String(#require(entry?["uri"]?.text?.split(separator: "/").last))
        index = try JSON.decode(Int.self, from: JSON.encode(entry?["idx"]), name: "It")
    }
}

extension Harness {
    static func withWallets(
        on engine: Engine = .sqlite, over earlier: Harness? = nil, walletClaims: [String: JSONValue]? = nil
    ) async throws -> Harness {
        try await withAndroid(on: engine, over: earlier) { rules in
            rules.requestsPerInstance = 0
            for id in rules.appIDs { rules.oauthClients[id] = OAuthClient(id: "wallet", walletClaims: walletClaims) }
        }
    }

    func attestationRequest(by install: Install, for key: PrivateKey = try! PrivateKey()) throws -> Body {
        try .signed(install.app.clientAttestationRequest(for: key, service: serviceURL, challenge: challenge()).body)
    }

    func attest(_ install: Install) async throws -> Decision<ClientAttestationReply> {
        try await service.clientAttestations.attest(attestationRequest(by: install))
    }

    /// Reads the entry as an issuer would, once the cached list is out of date.
    func isSet(_ attested: Attested) async throws -> Bool {
        clock.advance(15)
        let list = try JWS(parsing: await service.tokenStatusLists.signedList(named: attested.list).bytes, name: "It")
        let compressed = try Data(anyBase64: #require(JSONValue(parsing: list.payload)["status_list"]?["lst"]?.text))
        return try inflated(compressed)[attested.index / 8] >> (attested.index % 8) & 1 == 1
    }
}

func inflated(_ compressed: Data) throws -> [UInt8] {
    var bytes = [UInt8](repeating: 0, count: 1 << 20)
    var length = uLong(bytes.count)
    try #require(uncompress(&bytes, &length, Array(compressed), uLong(compressed.count)) == Z_OK)
    return Array(bytes.prefix(Int(length)))
}
