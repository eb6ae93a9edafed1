import Foundation
import HallmarkTestSupport
import HallmarkTesting
import HallmarkVerifier
import Testing

/// Each flaw earns its own code, for its own reason.
struct FlawTests {
    static let expected: [Flaw: (code: String, words: String)] = [
        .wrongFormat: ("malformed", "fmt"), .longChain: ("malformed", "1 to 4"),
        .foreignRoot: ("untrusted_chain", "issuer"), .foreignRootIncluded: ("untrusted_chain", "self-signed"),
        .forgedLeaf: ("untrusted_chain", "signature"), .issuedByLeaf: ("untrusted_chain", "invalid CA"),
        .expiredLeaf: ("certificate_expired", "valid from"), .wrongNonce: ("nonce_mismatch", "other client data"),
        .insecureMac: ("insecure_mac", "Full Security"), .leafOfAnotherKey: ("key_mismatch", "certificate"),
        .resignedApp: ("wrong_app", "is expected"), .counterNotZero: ("counter_not_zero", "is 1"),
        .otherEnvironment: ("wrong_environment", "development"), .wrongCredentialID: ("key_mismatch", "authenticator"),
        .unwantedCategory: ("wrong_category", "10"),
        .receiptMissing: ("receipt_invalid", "receipt"), .receiptAltered: ("receipt_invalid", "signature"),
        .receiptForeign: ("receipt_invalid", "does not lead"),
        .receiptSignerUnmarked: ("receipt_invalid", "not certified"),
        .receiptOfAnotherApp: ("receipt_invalid", ".other"), .receiptOld: ("receipt_invalid", "too old"),
        .receiptFromFuture: ("receipt_invalid", "behind"), .receiptOfAnotherKey: ("receipt_invalid", "another key"),
        .signedByAnotherKey: ("bad_signature", "another key"), .signedOtherData: ("bad_signature", "other client data"),
        .nonceSignedAsDigest: ("bad_signature", "another key"), .repeatedCounter: ("replayed", "above"),
    ]

    private func check(_ flaw: Flaw, _ work: () throws -> Any) throws {
        let (code, words) = try #require(Self.expected[flaw])
        #expect(flaw.expectedCode.rawValue == code)
        expectRefusal(code, saying: words, work)
    }

    @Test(arguments: Flaw.ofAttestations + Flaw.ofReceipts, [false, true])
    func anAttestationIsRefused(flaw: Flaw, afterAGoodOne: Bool) throws {
        let bench = Bench(verifier: AppAttestVerifier(appID: appID, roots: try .test(rootPEM: authority.rootPEM)))
        if afterAGoodOne { try bench.attest() }
        try check(flaw) { try bench.attest(flaw) }
        try bench.attest()
    }

    @Test(arguments: Flaw.ofAssertions)
    func anAssertionIsRefused(flaw: Flaw) throws { try check(flaw) { try Bench().assert(flaw) } }

    @Test(arguments: Flaw.ofReceipts)
    func aReceiptIsRefused(flaw: Flaw) throws {
        let bench = Bench()
        let receipt = try bench.phone.refreshedReceipt(riskMetric: 1, flaw: flaw, at: now)
        try check(flaw) { try bench.verifier.verifyReceipt(receipt, publicKey: bench.phone.publicKey, at: now) }
    }

    @Test(arguments: Flaw.ofReceipts)
    func anOptionalReceiptLeavesTheKeyGenuine(flaw: Flaw) throws {
        var bench = Bench()
        bench.verifier.receiptRule.isRequired = false
        let key = try bench.attest(flaw)
        #expect(key.receipt == nil && key.receiptError?.code == .receiptInvalid && key.id == bench.phone.keyID)
    }
}
