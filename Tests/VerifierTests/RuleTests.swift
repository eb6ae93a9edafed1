import Foundation
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkTesting
import Testing

@testable import HallmarkVerifier

struct AttestationRuleTests {
    @Test func aGenuineAttestationYieldsItsFacts() throws {
        var bench = Bench()
        bench.phone.category = .appStore
        bench.phone.bundleVersion = "1314"
        let key = try bench.attest()
        #expect(key.id == bench.phone.keyID && key.publicKey == bench.phone.publicKey && key.environment == .production)
        #expect(key.system == AttestedSystem(version: "26.1", build: "23B85", platform: "iphoneos"))
        #expect(key.build == AppBuild(category: .appStore, bundleVersion: "1314"))
        #expect(key.receipt?.createdAt == now && key.receipt?.riskMetric == nil && key.receiptError == nil)
        let keys = [authority.intermediate.key, authority.root.key]
        #expect(try key.chainKeyHashes.dropFirst() == keys.map { sha256(try $0.subjectPublicKeyInfo()) }[...])
    }

    @Test func aSecureMacIsAccepted() throws {
        var bench = Bench()
        bench.phone.isMac = true
        #expect(try bench.attest().system.platform == "macosx")
    }

    @Test func anEnvironmentMismatchNamesBoth() throws {
        var bench = Bench()
        bench.phone.environment = .development
        expectRefusal("wrong_environment", saying: "from development, but production is expected") {
            try bench.attest()
        }
        bench.verifier = AppAttestVerifier(appID: appID, environments: [.development], roots: testRoots)
        #expect(try bench.attest().environment == .development)
        bench.phone.environment = .production
        expectRefusal("wrong_environment", saying: "from production, but development is expected") {
            try bench.attest()
        }
    }

    @Test(arguments: [("appattestsandbox", AppAttestEnvironment.development), ("appattestunknown", nil)])
    func otherAAGUIDs(aaguid: String, environment: AppAttestEnvironment?) {
        #expect(AttestedCredential(aaguid: aaguid.bytes).environment == environment)
    }

    @Test func aPrefixThatIsNotTheTeamIDShowsBothAppIDs() {
        var bench = Bench()
        bench.phone.appID = "OLDPREFIX1.com.example.app"
        expectRefusal(
            "wrong_app", saying: #""OLDPREFIX1.com.example.app", but "\#(appID)" is expected. Only the prefix"#
        ) {
            try bench.attest()
        }
    }

    @Test func onlyOneWayOfHashingTheChallengeIsAccepted() throws {
        let bench = Bench()
        #expect(ClientDataHash.sha256(of: "abc".bytes).bytes.hex.hasPrefix("ba7816bf8f01cfea"))
        for variant in [challenge, sha256(challengeHash), sha256(challenge.base64EncodedData())] {
            let attestation = try bench.phone.attest(clientDataHash: variant, at: now)
            expectRefusal("nonce_mismatch") { try bench.verify(attestation: attestation) }
            _ = try bench.verifier.verifyAttestation(
                attestation, keyID: bench.phone.keyID, clientDataHash: .exactly(variant), at: now)
        }
    }

    @Test func theChainIsCheckedOnceAtTheTimeGivenAndAssertionsNeedOnlyTheKey() throws {
        var bench = Bench()
        bench.verifier.receiptRule.isRequired = false
        try bench.attest(checkedAfter: 2 * 86_400)
        expectRefusal("certificate_expired", saying: "2027-01-17T08:00:01Z") {
            try bench.attest(checkedAfter: 2 * 86_400 + 1)
        }
        expectRefusal("certificate_expired") { try bench.attest(checkedAfter: -86_401) }
        #expect(try bench.assert().counter == 1)
    }

    @Test func aRememberedIntermediateOrSignerStillExpires() throws {
        let shortLived = try TestAuthority(root: authority.root, validity: now - 100...now + 100)
        let bench = Bench(phone: try TestPhone(appID: appID, authority: shortLived))
        let receipt = try #require(bench.attest().receipt).bytes
        expectRefusal("certificate_expired") { try bench.attest(checkedAfter: 101) }
        expectRefusal("receipt_invalid", saying: "valid from") {
            try bench.verifier.verifyReceipt(receipt, publicKey: bench.phone.publicKey, at: now + 101)
        }
    }

    @Test func whatOneRootVerifiedMeansNothingToAnother() throws {
        var bench = Bench()
        try bench.attest()
        for roots in [.apple, try TrustRoots.test(rootPEM: TestAuthority().rootPEM)] {
            bench.verifier = AppAttestVerifier(appID: appID, roots: roots)
            expectRefusal("untrusted_chain") { try bench.attest() }
        }
    }

    @Test func applesRootsAreThePublishedOnes() {
        #expect(
            sha256(TrustRoots.apple.attestation.root.der).hex
                == "1cb9823ba28ba6ad2d33a006941de2ae4f513ef1d4e831b9f7e0fa7b6242c932")
        #expect(
            sha256(TrustRoots.apple.receipt.root.der).hex
                == "63343abfb89a6a03ebb57e9b3f5fa7be7c4f5c756f3017b3a8c488c3653e9179")
    }

    @Test func aTestRootIsOneAuthorityHoweverItWasSaved() throws {
        let pem = authority.rootPEM
        let untidy = "A comment\r\n\r\n  " + pem.replacingOccurrences(of: "\n", with: " \r\n  ")
        #expect(try TrustRoots.test(rootPEM: untidy).testRootFingerprint == testRoots.testRootFingerprint)
        let leaf =
            "-----BEGIN CERTIFICATE-----\n\(authority.receiptSigner.certificate.base64EncodedString())\n-----END CERTIFICATE-----"
        for text in ["", "junk", pem + pem, leaf] { expectRefusal("malformed") { try TrustRoots.test(rootPEM: text) } }
    }

    @Test func sizesAreLimitedBeforeAnythingIsRead() {
        let bench = Bench()
        expectRefusal("too_large") { try bench.verify(attestation: Data(count: 32 * 1024 + 1)) }
        expectRefusal("malformed") { try bench.verify(attestation: Data(count: 32 * 1024)) }
        expectRefusal("too_large") { try bench.verify(assertion: Data(count: 4 * 1024 + 1)) }
        expectRefusal("too_large") {
            try bench.verifier.verifyReceipt(Data(count: 32 * 1024 + 1), publicKey: Data(), at: now)
        }
    }
}

struct BuildRuleTests {
    @Test(arguments: 0...11 as ClosedRange<UInt32>)
    func onlyTestFlightAndTheAppStoreAreAcceptedByDefault(number: UInt32) throws {
        var bench = Bench()
        bench.phone.category = ValidationCategory(rawValue: number)
        if number != 2, number != 4 {
            expectRefusal("wrong_category") { try bench.attest() }
            expectRefusal("wrong_category") { try bench.assert() }
            bench.verifier.categories.insert(ValidationCategory(rawValue: number))
        }
        #expect(try bench.attest().build.category?.rawValue == number)
        #expect(try bench.assert().build.category?.rawValue == number)
    }

    @Test func extensionsWithoutTheirFlagAreReadButNotTrusted() throws {
        var bench = Bench()
        bench.phone.category = ValidationCategory(rawValue: 0)
        bench.phone.flagsExtensions = false
        bench.verifier.acceptsBundleVersion = { _ in false }
        #expect(try bench.attest().build == AppBuild())
        #expect(try bench.assert().build == AppBuild())
    }

    @Test func extensionsCannotBeHiddenInTheClientDataHash() throws {
        var bench = Bench()
        let genuine = try UnverifiedAssertion(
            parsing: bench.phone.assert(clientDataHash: challengeHash, flaw: .unwantedCategory))
        let data = genuine.authenticatorData.bytes
        let stripped = CBORWriter.map([
            ("signature", CBORWriter.bytes(genuine.signature)),
            ("authenticatorData", CBORWriter.bytes(data.prefix(37))),
        ])
        expectRefusal("wrong_category", saying: "there is none") {
            try bench.verifier.verifyAssertion(
                stripped, publicKey: bench.phone.publicKey,
                clientDataHash: .exactly(data.dropFirst(37) + challengeHash), previousCounter: 0)
        }
    }

    @Test func developmentSigningMakesAProductionKeyADevelopmentOne() throws {
        var bench = Bench(
            verifier: AppAttestVerifier(appID: appID, environments: [.production, .development], roots: testRoots))
        #expect(try !bench.attest().isDevelopment)
        bench.phone.category = .development
        #expect(try bench.attest().isDevelopment)
    }

    @Test func theBundleVersionIsTheCallersToJudge() throws {
        var bench = Bench()
        bench.phone.category = .appStore
        bench.verifier.acceptsBundleVersion = { $0 == "2" }
        expectRefusal("update_required") { try bench.attest() }
        expectRefusal("update_required") { try bench.assert() }
        bench.phone.bundleVersion = "2"
        #expect(try bench.assert().build.bundleVersion == "2")
    }

    @Test func oneTrailingMapIsAcceptedWhateverItsKeysAndFlags() throws {
        let head = Data(count: 32) + [0xC0, 0, 0, 0, 7]
        let map = CBORWriter.map([
            ("future", Data([0x82, 0xF5, 0xF9, 0, 0])),
            ("apple_validation_category_01", CBORWriter.bytes(Data([4, 0, 0, 0]))),
        ])
        #expect(try AuthenticatorData(parsing: head).counter == 7)
        #expect(try AuthenticatorData(parsing: head + map).trustedBuild.category == .appStore)
        let wrongType = CBORWriter.map([("apple_validation_category_01", CBORWriter.text("4"))])
        for bytes in [head.dropLast(), head + map + map, head + [0], head + map.dropLast(), head + wrongType] {
            #expect(throws: FormError.self) { try AuthenticatorData(parsing: bytes) }
        }
    }
}

struct CounterAndReceiptRuleTests {
    @Test func theCounterMustRiseUnlessTheCallerHasItsOwnRule() throws {
        var bench = Bench()
        bench.phone.counter = 4
        let fifth = try bench.phone.assert(clientDataHash: challengeHash)
        expectRefusal("replayed", saying: "is 5, and must be above 5") { try bench.verify(assertion: fifth) }

        func verify(_ assertion: Data, _ rule: (UInt32) -> Bool) throws -> UInt32 {
            try bench.verifier.verifyAssertion(
                assertion, publicKey: bench.phone.publicKey, clientDataHash: .sha256(of: challenge),
                isCounterUnused: rule
            ).counter
        }
        #expect(try verify(fifth) { $0 == 5 } == 5)
        expectRefusal("replayed") { try verify(fifth) { _ in false } }
        let forged = try bench.phone.assert(clientDataHash: challengeHash, flaw: .signedByAnotherKey)
        expectRefusal("bad_signature") {
            try verify(forged) { _ in
                Issue.record("The rule was asked about a forged counter.")
                return true
            }
        }
    }

    @Test func aReceiptMayBeFiveMinutesOldAndNoMore() throws {
        var bench = Bench()
        try bench.attest(checkedAfter: 300)
        expectRefusal("receipt_invalid", saying: "too old") { try bench.attest(checkedAfter: 301) }
        bench.verifier.receiptRule.maximumAge = 301
        try bench.attest(checkedAfter: 301)
    }

    @Test func aClockThatTrailsApplesIsForgivenALittleAndBothTimesAreShown() throws {
        var bench = Bench()
        try bench.attest(checkedAfter: -60)
        expectRefusal(
            "receipt_invalid", saying: "made at 2027-01-15T08:00:00Z, but the time of the check is 2027-01-15T07:58:59Z"
        ) {
            try bench.attest(checkedAfter: -61)
        }
        bench.verifier.receiptRule.clockSkew = 61
        try bench.attest(checkedAfter: -61)
    }

    @Test func aRefreshedReceiptInIndefiniteBERYieldsItsMetric() throws {
        let bench = Bench()
        let bytes = try bench.phone.refreshedReceipt(riskMetric: 7, at: now)
        let receipt = try bench.verifier.verifyReceipt(bytes, publicKey: bench.phone.publicKey, at: now)
        #expect(bytes.starts(with: [0x30, 0x80]) && receipt.bytes == bytes && receipt.riskMetric == 7)
        #expect(receipt.notBefore == now + 86_400 && receipt.expiresAt == now + 90 * 86_400)
    }
}
