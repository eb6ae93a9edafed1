import Foundation
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkTesting
import Testing

struct ASN1Tests {
    @Test func definiteAndIndefiniteSequencesReadAlike() throws {
        var random = SeededRandom(seed: 1)
        for _ in 0..<300 {
            let values = (0..<random.number(0...5)).map { _ in random.bytes(upTo: 300) + [0, 0] }
            let items = values.map(ASN1Writer.octets)
            for encoded in [ASN1Writer.sequence(items), Data([0x30, 0x80]) + items.joined() + [0, 0]] {
                #expect(try ASN1Element(encoded).sequence().map { try $0.octets() } == values)
                #expect(throws: CryptoError.self) { try ASN1Element(encoded.dropLast()) }
                #expect(throws: CryptoError.self) { try ASN1Element(encoded + [0]) }
            }
        }
    }

    @Test func nestingIsBounded() throws {
        func nested(_ depth: Int) -> Data {
            Data(repeatElement([0x30, 0x80], count: depth).joined()) + Data(count: depth * 2)
        }
        _ = try ASN1Element(nested(16))
        for depth in [17, 8000] {
            #expect(
                #expect(throws: CryptoError.self) { try ASN1Element(nested(depth)) }?.description.contains("nested")
                    == true)
        }
    }

    @Test func anElementIsReadOnlyFromItsOwnBytes() {
        var random = SeededRandom(seed: 2)
        let sample =
            Data([0x30, 0x80]) + ASN1Writer.sequence([ASN1Writer.integer(5), ASN1Writer.octets(Data(count: 130))]) + [
                0, 0,
            ]
        for _ in 0..<5000 {
            let bytes = random.mutate(sample)
            guard let children = try? ASN1Element(bytes).sequence() else { continue }
            #expect(children.reduce(0) { $0 + $1.content.count + 2 } <= bytes.count)
        }
    }
}
