import Foundation
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkTesting
import HallmarkVerifier
import Testing

struct InspectionTests {
    private func makeCase(_ kind: EvidenceKind, flaw: Flaw? = nil, signing hash: Data = challengeHash) throws
        -> EvidenceCase
    {
        var phone = Bench().phone
        let evidence =
            try kind == .attestation
            ? phone.attest(clientDataHash: hash, flaw: flaw, at: now) : phone.assert(clientDataHash: hash, flaw: flaw)
        var item = EvidenceCase(kind, evidence: evidence)
        (item.appID, item.keyID, item.publicKey, item.clientData) = (appID, phone.keyID, phone.publicKey, challenge)
        return item
    }

    private func inspect(_ item: EvidenceCase, roots: TrustRoots = testRoots) throws -> Inspection {
        try Inspection(of: item, roots: roots, now: now)
    }

    @Test(arguments: (Flaw.ofAttestations + Flaw.ofReceipts).filter { $0 != .unwantedCategory })
    func itFailsAsVerifyingDoes(flaw: Flaw) throws {
        #expect(try inspect(makeCase(.attestation, flaw: flaw)).failure?.code == flaw.expectedCode)
    }

    @Test func theCategoryIsOnlyReported() throws {
        let inspection = try inspect(makeCase(.attestation, flaw: .unwantedCategory))
        #expect(inspection.failure == nil)
        #expect(inspection.facts.first { $0.name == "validation_category" }?.value == .number(10))
    }

    @Test func everyStepIsListedEvenAfterAFailure() throws {
        let attestation = try inspect(makeCase(.attestation, flaw: .foreignRoot))
        #expect(attestation.lines.map(\.number).joined(separator: " ") == " 1 2-4 4 5 6 7 8 9 10 11  1 2 3 4 5 6")
        #expect(attestation.lines.filter { if case .failed = $0.outcome { true } else { false } }.count == 1)
        #expect(try inspect(makeCase(.assertion)).lines.map(\.number) == ["", "1-3", "4", "5", "6", "7", "8"])
    }

    @Test(
        arguments: [EvidenceKind.attestation, .assertion],
        [
            (challenge, "not hashed at all"), (sha256(challengeHash), "hashed twice"),
            (sha256(challenge.base64EncodedData()), "base64 text"), (sha256(challenge.hex.bytes), "hex text"),
            (challengeHash.hex.bytes, "the hash as hex text"),
        ])
    func theWayOfHashingThatWouldMatchIsNamedButNotAccepted(kind: EvidenceKind, variant: (hash: Data, words: String))
        throws
    {
        var item = try makeCase(kind, signing: variant.hash)
        let inspection = try inspect(item)
        #expect(inspection.failure?.code == (kind == .attestation ? .nonceMismatch : .badSignature))
        let cause = try #require(inspection.causes.first)
        #expect(cause.text.contains(variant.words))
        (item.clientData, item.clientDataHash) = (nil, try Data(anyBase64: #require(cause.fix).value))
        #expect(try inspect(item).failure == nil)
    }

    @Test func otherClientDataGetsNoGuess() throws {
        #expect(try inspect(makeCase(.attestation, flaw: .wrongNonce)).causes.isEmpty)
    }

    @Test func theAppEnvironmentAndTimeThatWouldMatchAreNamed() throws {
        var item = try makeCase(.attestation)
        (item.appID, item.environment, item.at) = ("ABCDE12345.other", .development, now + 1_000_000)
        let fixes = try inspect(item).causes.compactMap(\.fix).map { "\($0.field)=\($0.value)" }
        #expect(fixes == ["app_id=\(appID)", "environment=production", "at=2027-01-15T08:00:01Z"])
    }

    @Test func emulatedEvidenceUnderApplesRootsIsExplained() throws {
        #expect(try inspect(makeCase(.attestation), roots: .apple).causes.first?.text.contains("test root") == true)
    }

    @Test func aCaseThatContradictsItselfIsRefused() throws {
        var item = try makeCase(.assertion)
        item.clientDataHash = Data(count: 32)
        expectRefusal("malformed", saying: "client_data_hash") { try inspect(item) }
        (item.clientDataHash, item.keyID) = (nil, Data(count: 32))
        expectRefusal("key_mismatch") { try inspect(item) }
    }

    @Test func pastedEvidenceIsReadInEveryUsualForm() throws {
        let raw = try makeCase(.attestation).evidence
        let wrapped = raw.base64EncodedString(options: .lineLength64Characters)
        let texts = [
            raw.hex, "\"attestation\": \"\(raw.base64URL)\",", "Optional(\"\(raw.base64URL)\")",
            "```\n\(wrapped)\n```\n",
            wrapped.replacingOccurrences(of: "\r\n", with: " "), raw.base64EncodedString(), raw.base64URL + "\n",
            wrapped, "\u{FEFF}" + wrapped, "\"\(raw.base64URL)\"",
            "\n  " + wrapped.replacingOccurrences(of: "\r\n", with: " \n\t"),
            raw.base64EncodedString().replacingOccurrences(of: "/", with: "\\/"),
        ]
        for input in [raw] + texts.map(\.bytes) {
            let item = try EvidenceCase(parsing: input)
            #expect(item.kind == .attestation && item.evidence == raw)
        }
    }

    @Test(arguments: [
        ("", "empty"), ("o2Nm bXRv", "a + that crossed"), ("aGVsbG8=", "not an attestation"), ("{}", "needs one of"),
        (#"{"assertion":"og","previous_conter":5}"#, "Did you mean previous_counter?"),
        (#"{"assertion":"og","previous_counter":-1}"#, "whole number"),
        (#"{"receipt":"MA","at":"01/02/2026"}"#, "at must be"),
    ])
    func unusableInputNamesItsCause(text: String, words: String) {
        expectRefusal("malformed", saying: words) { try EvidenceCase(parsing: text.bytes) }
    }
}
