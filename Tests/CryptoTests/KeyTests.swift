import Foundation
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkWire
import Testing

struct KeyTests {
    @Test func sha256MatchesFIPS180() {
        #expect(sha256("abc".bytes).hex == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
        #expect(sha256(Data()).hex == "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855")
    }

    /// The expected values come from Python's `cryptography`. Stored keys depend on them.
    @Test func derivingAndOpeningAgreeWithAnotherLibrary() throws {
        let key = try SecretKey(derivedFrom: "secret".bytes, purpose: "purpose")
        #expect(
            try key.tag(for: "message".bytes).hex == "1bebac60a535439ca925509087f97e4bc16ad5cf774d206db37abbd3f558c6be")
        let sealed = try #require(Data(hex: "000102030405060708090a0bd4bbeb920aebed48143d59a5703f52b15c37218562"))
        #expect(try key.open(sealed, label: "label".bytes) == "plain".bytes)
    }

    @Test func sealedDataOpensOnlyWholeWithItsKeyAndLabel() throws {
        let key = try SecretKey(derivedFrom: "secret".bytes, purpose: "one")
        let sealed = try key.seal("plain".bytes, label: "label".bytes)
        #expect(try key.open(sealed, label: "label".bytes) == "plain".bytes)
        #expect(try key.seal("plain".bytes, label: "label".bytes) != sealed)
        #expect(throws: CryptoError.self) { try key.open(sealed, label: "other".bytes) }
        #expect(throws: CryptoError.self) {
            try SecretKey(derivedFrom: "secret".bytes, purpose: "two").open(sealed, label: "label".bytes)
        }
        for offset in sealed.indices {
            #expect(throws: CryptoError.self) { try key.open(sealed.flippingBit(at: offset), label: "label".bytes) }
            #expect(throws: CryptoError.self) { try key.open(sealed.prefix(offset), label: "label".bytes) }
        }
        #expect(!"\(key)".contains("bytes"))
    }

    @Test func onlyAnUncompressedPointOnTheCurveIsAKey() throws {
        let point = try PrivateKey().point
        let compressed = Data([2 + point[64] & 1]) + point[1...32]
        let hybrid = Data([6 + point[64] & 1]) + point[1...]
        for bytes in [Data(), Data([0]), compressed, hybrid, point.flippingBit(at: 64), Data([4]) + Data(count: 64)] {
            #expect(throws: CryptoError.self) { try PublicKey(point: bytes) }
        }
    }

    @Test func aReusedHandleNeverAnswersForItsFormerKey() async throws {
        let keys = try (0..<4).map { _ in try PrivateKey() }
        let signatures = try keys.map { try $0.sign("message".bytes) }
        try await withThrowingTaskGroup(of: Void.self) { group in
            for seed in 0..<4 {
                group.addTask {
                    var random = SeededRandom(seed: UInt64(seed))
                    for _ in 0..<200 {
                        let (holder, signer) = (random.number(0...3), random.number(0...3))
                        _ = try? PublicKey(point: keys[signer].point.flippingBit(at: 64))
                        let key = try PublicKey(point: keys[holder].point)
                        #expect(
                            try key.isValid(signature: signatures[signer], for: "message".bytes) == (holder == signer))
                    }
                }
            }
            try await group.waitForAll()
        }
    }
}

struct JWSTests {
    let key = try! PrivateKey()

    private func parse(_ text: String) throws -> JWS { try JWS(parsing: text.bytes, name: "It") }

    /// Enough rounds to meet an r or an s with a leading zero.
    @Test func signaturesRoundTrip() throws {
        var random = SeededRandom(seed: 1)
        let publicKey = try PublicKey(point: key.point)
        for _ in 0..<600 {
            let payload = random.bytes(upTo: 40)
            let jws = try parse(JWS.sign(payload, type: "t", with: key))
            #expect(try jws.payload == payload && jws.isSigned(by: publicKey))
        }
    }

    @Test func noDamageYieldsAnotherSignedPayload() throws {
        var random = SeededRandom(seed: 2)
        let secret = try SecretKey(derivedFrom: "secret".bytes, purpose: "p")
        let texts = try [
            JWS.sign("payload".bytes, type: "t", with: key), JWS.sign("payload".bytes, type: "t", with: secret),
        ]
        for round in 0..<3000 {
            do {
                let jws = try JWS(parsing: random.mutate(texts[round % 2].bytes), name: "It")
                if try jws.isSigned(by: PublicKey(point: key.point)) || jws.isSigned(by: secret) {
                    #expect(jws.payload == "payload".bytes && jws.header.typ == "t")
                }
            } catch let problem as Problem {
                #expect(problem.code == .malformed)
            }
        }
    }

    @Test func theHeaderCannotChooseTheAlgorithm() throws {
        let secret = try SecretKey(derivedFrom: "secret".bytes, purpose: "p")
        let unsigned = #"{"alg":"none"}"#.bytes.base64URL + ".e30"
        #expect(try !parse(unsigned + ".").isSigned(by: secret))
        #expect(try !parse(unsigned + "." + secret.tag(for: unsigned.bytes).base64URL).isSigned(by: secret))
        #expect(try !parse(JWS.sign(Data(), type: "t", with: secret)).isSigned(by: PublicKey(point: key.point)))
    }

    @Test(arguments: [
        "", "a.b", "e30.e30.e30.e30", "e30.e30.", #"{"alg":"ES256","crit":["b64"]}"#.bytes.base64URL + ".e30.",
    ])
    func otherFormsAreMalformed(text: String) {
        #expect(#expect(throws: Problem.self) { try parse(text) }?.code == .malformed)
    }
}
