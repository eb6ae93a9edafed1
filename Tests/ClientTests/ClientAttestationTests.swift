import Foundation
import HallmarkClient
import HallmarkCore
import HallmarkCrypto
import HallmarkSimulation
import HallmarkTestSupport
import HallmarkTesting
import Testing

struct ClientAttestationTests {
    private struct Presentation {
        let attestation: String
        let key: JWK
        let proof: JSONValue
    }

    private static let issuer = "https://issuer.example.com"
    private static let fetch = Step.call(Route.clientAttestations)

    let rig: Rig

    init() async throws {
        rig = try await Rig()
        try await rig.world.restart { $0.oauthClients[appID] = OAuthClient(id: "wallet") }
    }

    /// Checks that the attested key signed the proof. It uses a new launch unless one is given.
    @discardableResult
    private func present(
        _ hallmark: Hallmark? = nil, to server: String = issuer, challenge: String? = nil, forceNew: Bool = false
    ) async throws -> Presentation {
        let process = rig.phone.launch()
        defer { withExtendedLifetime(process) {} }
        let headers = try await (hallmark ?? process.hallmark)
            .clientAttestationHeaders(for: server, challenge: challenge, forceNew: forceNew)
        let attestation = try #require(headers["OAuth-Client-Attestation"])
        let claims = try JSONValue(parsing: JWS(parsing: attestation.bytes, name: "It").payload)
        let key = try JSON.decode(JWK.self, from: JSON.encode(claims["cnf"]?["jwk"]), name: "It")
        let proof = try JWS(parsing: #require(headers["OAuth-Client-Attestation-PoP"]).bytes, name: "It")
        #expect(proof.header.typ == "oauth-client-attestation-pop+jwt")
        #expect(try proof.isSigned(by: PublicKey(point: #require(key.point))))
        return Presentation(attestation: attestation, key: key, proof: try JSONValue(parsing: proof.payload))
    }

    private func failure(_ hallmark: Hallmark? = nil, to server: String = issuer) async throws -> HallmarkError {
        try await #require(throws: HallmarkError.self) { try await present(hallmark, to: server) }
    }

    @Test func eachRequestGetsANewProofAndSharesTheAttestation() async throws {
        let app = rig.phone.launch()
        async let one = present(app.hallmark)
        async let two = present(app.hallmark, challenge: "a \"challenge\"")
        let (first, second) = try await (one, two)
        #expect(first.attestation == second.attestation)
        #expect(rig.count(Self.fetch) == 1)
        #expect(first.proof["jti"] != second.proof["jti"])
        #expect(first.proof["challenge"] == nil)
        #expect(second.proof["challenge"]?.text == "a \"challenge\"")
        #expect(first.proof["aud"]?.text == Self.issuer)
        #expect(first.proof["iss"]?.text == "wallet")
        #expect(first.proof["iat"] == .number(Double(rig.world.clock.now.unixSeconds)))
    }

    @Test func eachServerAndAccountHasItsOwnKeyUntilItIsForgotten() async throws {
        let app = rig.phone.launch()
        let key = try await present(app.hallmark).key
        #expect(try await present(app.hallmark, to: "https://other.example.com").key != key)
        #expect(try await present(app.hallmark.account("b")).key != key)
        #expect(try await app.hallmark.sign("a".bytes).publicKey != key.point)
        #expect(try await present().key == key)
        try await app.hallmark.forget()
        #expect(try await present(app.hallmark).key != key)
    }

    @Test func theKeyGetsANewAttestationOnRequestAndOnExpiry() async throws {
        let app = rig.phone.launch()
        let first = try await present(app.hallmark)
        let forced = try await present(app.hallmark, forceNew: true)
        rig.advanceClock(3250)
        let later = try await present(app.hallmark)
        #expect(Set([first, forced, later].map(\.attestation)).count == 3)
        #expect(forced.key == first.key && later.key == first.key)
    }

    @Test func theKeyOutlivesAnInstanceThatTheServiceHasLost() async throws {
        try await rig.world.backUpDatabase()
        let app = rig.phone.launch()
        try await rig.world.restart { $0.oauthClients[appID] = OAuthClient(id: "wallet") }
        let key = try await present(app.hallmark).key
        let instance = try await rig.instance(app.hallmark)
        try await rig.world.restoreDatabase()
        try await rig.world.restart { $0.oauthClients[appID] = OAuthClient(id: "wallet") }
        #expect(try await present(app.hallmark, forceNew: true).key == key)
        #expect(try await rig.instance(app.hallmark) != instance)
    }

    @Test func aRevokedInstanceLosesItsCachedAttestations() async throws {
        let app = rig.phone.launch()
        try await present(app.hallmark)
        rig.inject(.refusal("revoked", "stop"), at: Self.fetch)
        rig.inject(.refusal("revoked", "stop"), at: .renew)
        #expect(try await failure(app.hallmark, to: "https://other.example.com").serviceCode == .revoked)
        #expect(try await failure(app.hallmark).serviceCode == .revoked)
    }

    @Test func itWaitsForRetryAfterAndKeepsItsToken() async throws {
        let app = rig.phone.launch()
        rig.inject(.refusal("unavailable", "retry", status: 503, retryAfter: "20"), at: Self.fetch)
        #expect(try await failure(app.hallmark).stage == .clientAttestation)
        rig.advanceClock(15)
        #expect(try await failure(app.hallmark).retryAfter == 5)
        #expect(rig.count(Self.fetch) == 1)
        rig.advanceClock(5)
        try await present(app.hallmark)
        #expect(rig.count(.renew) == 0)
    }

    @Test func aPassingFailureKeepsTheKeyAndADeadKeyIsReplaced() async throws {
        let app = rig.phone.launch()
        let key = try await present(app.hallmark).key
        rig.inject(.fail(PlatformError.unknownSystemFailure), at: .sign)
        #expect(try await failure(app.hallmark).stage == .sign)
        #expect(try await present(app.hallmark).key == key)

        rig.inject(.fail(PlatformError.invalidKey), at: .sign)
        #expect(try await present(app.hallmark).key != key)
        #expect(rig.count(.generateKey) == 1)
    }

    @Test func theLeastRecentlyAttestedOf101KeysIsDeleted() async throws {
        let app = rig.phone.launch()
        var keys: [JWK] = []
        for number in 0...100 {
            rig.advanceClock(1000)
            keys.append(try await present(app.hallmark, to: "https://\(number).example.com").key)
        }
        #expect(try await present(app.hallmark, to: "https://1.example.com").key == keys[1])
        #expect(try await present(app.hallmark, to: "https://0.example.com").key != keys[0])
    }

    @Test func mistakesAreNamed() async throws {
        #expect(try await failure(to: "issuer.example.com").cause == .misuse)
        rig.inject(
            .reply(ServiceReply(status: 200, body: #"{"client_attestation":"a\nb","expires_in":9}"#.bytes)),
            at: Self.fetch)
        #expect(try await failure().cause == .network)
        try await rig.world.restart()
        #expect(try await failure().serviceCode == .methodNotAccepted)
        #expect(try await Hallmark.stub().clientAttestationHeaders(for: Self.issuer).values.allSatisfy { $0 == "stub" })
    }
}
