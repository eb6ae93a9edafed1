import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct ClientAttestationTests {
    @Test(arguments: Engine.allCases, Platform.allCases)
    func itVouchesForTheKeyAndUsesItsChallenge(engine: Engine, platform: Platform) async throws {
        let harness = try await Harness.withWallets(on: engine)
        let key = try PrivateKey()
        let request = try await harness.attestationRequest(by: harness.install(on: platform), for: key)
        let decision = await harness.service.clientAttestations.attest(request)
        let attested = try Attested(decision)

        let jws = try JWS(parsing: attested.text.bytes, name: "It")
        let published = try #require(harness.service.publishedKeys.keys.first { $0.kid == jws.header.kid }?.point)
        #expect(try jws.isSigned(by: PublicKey(point: published)))
        #expect(jws.header.typ == "oauth-client-attestation+jwt")
        #expect(attested.claims["sub"]?.text == "wallet")
        #expect(try attested.claims["cnf"]?["jwk"] == JSONValue(parsing: JSON.encode(JWK(point: key.point))))
        let expiry = try harness.clock.now.unixSeconds + Int64(decision.result.get().expiresIn)
        #expect(attested.claims["exp"] == .number(Double(expiry)))
        #expect(decision.event.platform == platform)
        #expect(try await !harness.isSet(attested))

        await harness.service.clientAttestations.attest(request).refused("challenge_used", .retry)
        #expect(await harness.use(Evidence(token: attested.text), at: .token) == "token_invalid")
    }

    @Test func onlyTheKeyAndTheIndexDifferBetweenInstances() async throws {
        let harness = try await Harness.withWallets()
        harness.clock.advance(20)
        var shared: [JSONValue] = []
        var lists: Set<String> = []
        for platform in Platform.allCases {
            harness.clock.advance(100)
            let attested = try await Attested(harness.attest(harness.install(on: platform)))
            guard case .object(var claims) = attested.claims else { throw TestFailure("The claims are no object.") }
            #expect(claims.keys.sorted() == ["cnf", "exp", "iat", "iss", "status", "sub"])
            (claims["cnf"], claims["status"]) = (nil, nil)
            shared.append(.object(claims))
            lists.insert(attested.list)
        }
        #expect(shared[0] == shared[1])
        #expect(lists.count == 1)
    }

    @Test func theWalletProfileKeepsAnEntryForOver31Days() async throws {
        let harness = try await Harness.withWallets(walletClaims: ["wallet_name": .string("Example")])
        let install = try await harness.install()
        let attested = try await Attested(harness.attest(install))
        #expect(attested.claims["wallet_name"]?.text == "Example")
        #expect(attested.claims["client_status"]?["status"] == attested.claims["status"])
        guard case .number(let end) = attested.claims["client_status"]?["exp"] else { throw TestFailure("No exp.") }
        #expect(end - harness.clock.now.timeIntervalSince1970 >= 32 * 86_400)

        harness.clock.advance(end - 20 - harness.clock.now.timeIntervalSince1970)
        try await harness.sweep()
        _ = try await harness.admin.instances.revoke(instanceNamed: install.id)
        #expect(try await harness.isSet(attested))
    }

    @Test(arguments: Platform.allCases)
    func itNeedsAGrantWithinATokensLifetime(platform: Platform) async throws {
        let harness = try await Harness.withWallets()
        let install = try await harness.install(on: platform)
        harness.clock.advance(3600)
        #expect(try await harness.attest(install).outcome == "granted")
        harness.clock.advance(1)
        try await harness.attest(install).refused("token_expired", .renew)
        #expect(try await harness.renew(install) == "granted")
        #expect(try await harness.attest(install).outcome == "granted")
    }

    @Test func policyJudgesIt() async throws {
        let harness = try await Harness.withWallets()
        let install = try await harness.install()
        try await harness.setPolicy("{ minimum_app_version: '9' }", force: true)
        try await harness.attest(install).refused("update_required", .stop)
    }

    @Test func onlyAProductionInstanceOfAnOAuthClientGetsOne() async throws {
        let plain = try await Harness.withAndroid()
        try await plain.attest(plain.install()).refused("method_not_accepted", .stop, saying: "oauth_client_id")

        let harness = try await Harness.withWallets()
        let debugBuild = try await harness.enrolledAndroid { $0.signers = [.init(repeating: 7, count: 32)] }
        try await harness.attest(Install(.android(debugBuild))).refused("method_not_accepted", .stop, saying: "store")
        try await harness.attest(Install(.android(newAndroidApp()))).refused("unknown_instance", .renew)
    }

    @Test func onlyTheInstancesAuthKeyMaySignForAValidKey() async throws {
        let harness = try await Harness.withWallets()
        let install = try await harness.install()
        let authKey = try #require(install.app.authKey)
        func send(key: JWK = JWK(point: authKey.point), service: String = serviceURL, by signer: PrivateKey = authKey)
            async throws -> Decision<ClientAttestationReply>
        {
            let request = ClientAttestationRequest(
                service: service, challenge: try harness.challenge(), instanceID: install.id, key: key)
            let jws = try JWS.sign(JSON.encode(request), type: JWSType.possession, with: signer)
            return await harness.service.clientAttestations.attest(.signed(jws.bytes))
        }
        try await send(by: PrivateKey()).refused("proof_invalid", .renew)
        try await send(key: JWK(point: Data(count: 65))).refused("malformed", .stop, saying: "P-256")
        try await send(service: "https://other.example.com").refused("wrong_service", .stop)

        let keyless = try await harness.install(newApp())
        let bare = try keyless.app.clientAttestationRequest(
            for: authKey, service: serviceURL, challenge: harness.challenge())
        await harness.service.clientAttestations.attest(.bare(bare.body)).refused("auth_key_required", .renew)
    }

    @Test func anInstanceGetsAHundredADayWithDistinctIndices() async throws {
        let harness = try await Harness.withWallets()
        let install = try await harness.install()
        var indices: [Int] = []
        for _ in 0..<100 { indices.append(try await Attested(harness.attest(install)).index) }
        #expect(Set(indices).count == 100)
        #expect(indices != indices.sorted())

        let refusal = try await harness.attest(install)
        refusal.refused("rate_limited", .retry)
        #expect(try await harness.attest(harness.install()).outcome == "granted")
        harness.clock.advance(TimeInterval(try #require(refusal.problem?.retryAfter)))
        #expect(try await harness.renew(install) == "granted")
        #expect(try await harness.attest(install).outcome == "granted")
    }
}
