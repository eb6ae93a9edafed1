import Foundation
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkTesting
import Testing

@testable import HallmarkVerifier

@Suite(.enabled(if: RealEvidence.isPresent, "The folder of real captures is not beside the checkout."))
struct RealEvidenceTests {
    private func load(_ name: String) throws -> EvidenceCase {
        try EvidenceCase(parsing: RealEvidence.contents(of: name))
    }

    private func verify(_ item: EvidenceCase, roots: TrustRoots = .apple) throws {
        var verifier = AppAttestVerifier(appID: item.appID!, environments: [item.environment!], roots: roots)
        verifier.categories.formUnion([.development, .developerID])
        switch item.kind {
        case .attestation:
            _ = try verifier.verifyAttestation(
                item.evidence, keyID: item.keyID!, clientDataHash: .exactly(item.clientDataHash!), at: item.at!)
        case .assertion:
            _ = try verifier.verifyAssertion(
                item.evidence, publicKey: item.publicKey!, clientDataHash: .exactly(item.clientDataHash!),
                previousCounter: item.previousCounter!)
        case .receipt:
            _ = try verifier.verifyReceipt(item.evidence, publicKey: item.publicKey!, at: item.at!)
        }
    }

    private func expect(
        _ code: String, of item: EvidenceCase, evidence: Data? = nil, sourceLocation: SourceLocation = #_sourceLocation,
        change: (inout EvidenceCase) -> Void = { _ in }
    ) {
        var copy = item
        copy.evidence = evidence ?? item.evidence
        change(&copy)
        expectRefusal(code, sourceLocation: sourceLocation) { try verify(copy) }
    }

    @Test func everyKindIsThere() {
        for kind in EvidenceKind.allCases { #expect(RealEvidence.names(kind.rawValue).count >= 3) }
    }

    @Test(arguments: RealEvidence.names())
    func verifiesWithItsFacts(name: String) throws {
        let item = try load(name)
        try verify(item)
        let inspection = try Inspection(of: item, roots: .apple, now: .distantFuture)
        #expect(inspection.failure == nil)

        guard case .object(var expected)? = try JSONValue(parsing: RealEvidence.contents(of: name))["expect"] else {
            throw TestFailure("The case expects nothing.")
        }
        expected["valid"] = nil
        for binary in ["public_key", "cd_hash"] {
            expected[binary] = try expected[binary]?.text.map { .string(try Data(anyBase64: $0).base64URL) }
        }
        let facts = inspection.facts.filter { !["app_id", "environment", "key_id"].contains($0.name) }
        #expect(Dictionary(uniqueKeysWithValues: facts.map { ($0.name, $0.value) }) == expected)
    }

    @Test(arguments: RealEvidence.names("attestation"))
    func anAlteredAttestationIsRefused(name: String) throws {
        let item = try load(name)
        try verify(item)
        let parsed = try UnverifiedAttestation(parsing: item.evidence)
        expect("wrong_app", of: item) { $0.appID = appID }
        expect("wrong_environment", of: item) {
            $0.environment = $0.environment == .production ? .development : .production
        }
        expect("key_mismatch", of: item) { $0.keyID = $0.keyID?.flippingBit(at: 0) }
        expect("nonce_mismatch", of: item) { $0.clientDataHash = sha256($0.clientDataHash!) }
        expect("certificate_expired", of: item) { $0.at = $0.at! + 400 * 86_400 }
        expect("receipt_invalid", of: item) { $0.at = $0.at! + 301 }
        expect("malformed", of: item, evidence: item.evidence + [0])
        try expect("untrusted_chain", of: item, evidence: item.evidence.flippingBit(in: parsed.leaf.der))
        try expect("untrusted_chain", of: item, evidence: item.evidence.flippingBit(in: parsed.issuers[0]))
        try expect(
            "nonce_mismatch", of: item,
            evidence: item.evidence.flippingBit(in: parsed.authenticatorData.bytes.prefix(37)))
        expectRefusal("untrusted_chain") { try verify(item, roots: testRoots) }
    }

    @Test(arguments: RealEvidence.names("assertion"))
    func anAlteredAssertionIsRefused(name: String) throws {
        let item = try load(name)
        let data = try UnverifiedAssertion(parsing: item.evidence).authenticatorData
        expect("wrong_app", of: item) { $0.appID = appID }
        expect("replayed", of: item) { $0.previousCounter = data.counter }
        expect("bad_signature", of: item) { $0.publicKey = Bench().phone.publicKey }
        expect("bad_signature", of: item) { $0.clientDataHash = $0.clientDataHash?.flippingBit(at: 0) }
        try expect("bad_signature", of: item, evidence: item.evidence.flippingBit(in: data.bytes.prefix(36)))
        expect("malformed", of: item, evidence: item.evidence.dropLast())
    }

    @Test(arguments: RealEvidence.names("receipt"))
    func anAlteredReceiptIsRefused(name: String) throws {
        let item = try load(name)
        expect("receipt_invalid", of: item) { $0.appID = appID }
        expect("receipt_invalid", of: item) { $0.publicKey = Bench().phone.publicKey }
        expect("receipt_invalid", of: item, evidence: item.evidence.flippingBit(at: 300))
        expect("receipt_invalid", of: item, evidence: item.evidence.dropLast(2))

        let message = try SignedMessage(ber: item.evidence)
        #expect(throws: CryptoError.self, "Receipts lead to G3, and not to the attestation root.") {
            try TrustRoots.apple.attestation.path(fromSigner: message.signer, among: message.certificates)
        }
    }

    @Test(arguments: [("ios-27.0.1-production", false), ("macos-27.0.1-production", true)])
    func theStandInHasTheFormOfARealDevice(name: String, isMac: Bool) throws {
        let item = try load("attestation-\(name).json")
        let real = try UnverifiedAttestation(parsing: item.evidence)
        var phone = try TestPhone(appID: item.appID!, authority: authority)
        (phone.isMac, phone.category) = (isMac, real.authenticatorData.trustedBuild.category)
        let bytes = try phone.attest(clientDataHash: item.clientDataHash!)
        let standIn = try UnverifiedAttestation(parsing: bytes)

        func withoutKey(_ attestation: UnverifiedAttestation) -> Data {
            let data = attestation.authenticatorData.bytes
            return data[0..<55] + data[87..<97] + data[129..<132] + data[164...]
        }
        #expect(bytes.prefix(36) == item.evidence.prefix(36))
        #expect(withoutKey(standIn) == withoutKey(real))
        #expect(standIn.leaf.accessPolicy == real.leaf.accessPolicy)
        #expect(standIn.receipt?.prefix(54) == real.receipt?.prefix(54))

        let realAssertion = try load(isMac ? "assertion-\(name).json" : "assertion-\(name)-first.json")
        let realData = try UnverifiedAssertion(parsing: realAssertion.evidence).authenticatorData
        phone.counter = realData.counter - 1
        #expect(
            try UnverifiedAssertion(parsing: phone.assert(clientDataHash: challengeHash)).authenticatorData.bytes
                == realData.bytes)
    }
}
