import Foundation
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkTesting
import Testing

@testable import HallmarkVerifier

struct CBORTests {
    private func randomItem(_ random: inout SeededRandom, depth: Int = 0) -> (item: CBOR, bytes: Data) {
        switch random.number(0...(depth < 3 ? 4 : 2)) {
        case 0:
            let number = Int(Int64(bitPattern: random.next()) >> random.number(0...63))
            return (.integer(Int64(number)), CBORWriter.integer(number))
        case 1:
            let bytes = random.bytes(upTo: 300)
            return (.bytes(bytes), CBORWriter.bytes(bytes))
        case 2:
            let text = random.bytes(upTo: 30).text
            return (.text(Array(text.utf8)[...]), CBORWriter.text(text))
        case 3:
            let items = (0..<random.number(0...4)).map { _ in randomItem(&random, depth: depth + 1) }
            return (.array(items.map(\.item)), CBORWriter.array(items.map(\.bytes)))
        default:
            let values = (0..<random.number(0...4)).map { _ in randomItem(&random, depth: depth + 1) }.enumerated()
            return (
                .map(values.map { CBOR.Member(key: .integer(Int64($0)), value: $1.item) }),
                CBORWriter.map(values.map { (CBORWriter.integer($0), $1.bytes) })
            )
        }
    }

    @Test func whateverIsWrittenIsReadBackAndHasNoOtherEncoding() throws {
        var random = SeededRandom(seed: 1)
        for _ in 0..<3000 {
            let (item, bytes) = randomItem(&random)
            #expect(try CBOR(parsing: bytes) == item)
            #expect(throws: FormError.self) { try CBOR(parsing: bytes.prefix(random.number(0...bytes.count - 1))) }
            #expect((try? CBOR(parsing: random.mutate(bytes))) != item)
        }
    }

    @Test(arguments: [
        ("1817", "shortest"), ("1900ff", "shortest"), ("5a00000001aa", "shortest"), ("9f01ff", "indefinite"),
        ("5f41aaff", "indefinite"), ("1c", "reserved"), ("c101", "tag"), ("a201010102", "twice"),
        ("a2616101616102", "twice"), ("a18001", "neither text"), ("61ff", "UTF-8"), ("0000", "stray"),
        ("5bffffffffffffffff", "cut short"), ("9bffffffffffffffff", "cut short"), ("bb7fffffffffffffff", "cut short"),
        ("3bffffffffffffffff", "out of range"), ("ff", "unknown"), ("", "cut short"),
        (String(repeating: "81", count: 17) + "00", "16 levels"),
        ("990100" + String(repeating: "00", count: 256), "256"),
    ])
    func laxOrUnboundedFormsAreRefused(hex: String, words: String) throws {
        let bytes = try #require(Data(hex: hex))
        #expect(#expect(throws: FormError.self) { try CBOR(parsing: bytes) }?.description.contains(words) == true)
    }
}

/// Damage anywhere either earns a refusal, or touches nothing that the result depends on.
struct DamagedEvidenceTests {
    private func refusals(of original: Data, rounds: Int, _ verify: (Data) throws -> Void) throws -> Int {
        var random = SeededRandom(seed: UInt64(rounds))
        return try (0..<rounds).count { _ in
            do { try verify(random.mutate(original)) } catch is VerificationError { return true }
            return false
        }
    }

    @Test func ofAnAssertion() throws {
        var bench = Bench()
        bench.phone.category = .appStore
        var phone = bench.phone
        let assertion = try phone.assert(clientDataHash: challengeHash)
        #expect(try refusals(of: assertion, rounds: 4000) { _ = try bench.verify(assertion: $0) } == 4000)
    }

    @Test func ofAnAttestation() throws {
        let bench = Bench()
        let attestation = try bench.phone.attest(clientDataHash: challengeHash, at: now)
        let count = try refusals(of: attestation, rounds: 1500) { damaged in
            let key = try bench.verify(attestation: damaged)
            #expect(key.publicKey == bench.phone.publicKey && key.receipt?.createdAt == now)
        }
        #expect(count > 1400)
    }

    @Test func ofAReceipt() throws {
        let bench = Bench()
        let receipt = try bench.phone.refreshedReceipt(riskMetric: 9, at: now)
        let count = try refusals(of: receipt, rounds: 1501) { damaged in
            let found = try bench.verifier.verifyReceipt(damaged, publicKey: bench.phone.publicKey, at: now)
            #expect(found.riskMetric == 9)
        }
        #expect(count > 1300)
    }

    /// A signature shields this reader from the tests above, but not from an inspection.
    @Test func ofAReceiptsContent() throws {
        let content = try SignedMessage(ber: Bench().phone.refreshedReceipt(riskMetric: 9, at: now)).content
        let count = try refusals(of: content, rounds: 2000) { damaged in
            let payload = try refusing(as: .receiptInvalid, "It") { try ReceiptPayload(parsing: damaged) }
            #expect(damaged.firstRange(of: payload.leaf) != nil)
        }
        #expect(count > 1000)
    }

    @Test func ofACaseFile() throws {
        var item = EvidenceCase(
            .attestation, evidence: try Bench().phone.attest(clientDataHash: challengeHash, at: now))
        (item.appID, item.clientData, item.at) = (appID, challenge, now)
        let count = try refusals(of: JSON.encode(item.json), rounds: 400) { damaged in
            if let failure = try Inspection(of: EvidenceCase(parsing: damaged), roots: testRoots, now: now).failure {
                throw failure
            }
        }
        #expect(count > 350)
    }
}
