import Foundation
import HallmarkTestSupport
import HallmarkWire
import Testing

struct Base64Tests {
    @Test func eitherAlphabetPaddedOrNotGivesTheSameBytes() throws {
        var random = SeededRandom(seed: 1)
        for _ in 0..<500 {
            let bytes = random.bytes(upTo: 70)
            let standard = bytes.base64EncodedString()
            let url = standard.replacingOccurrences(of: "+", with: "-").replacingOccurrences(of: "/", with: "_")
            #expect(bytes.base64URL == url.filter { $0 != "=" })
            for text in [standard, url, standard.filter { $0 != "=" }, bytes.base64URL] {
                #expect(try Data(anyBase64: text) == bytes)
            }
        }
    }

    @Test(arguments: [
        ("ab d", "a + that crossed a form"), ("ab%2Bd", "URL-encoded"), ("abcd\nabcd", "line break"),
        ("YQ==YQ==", "padding"), ("abcde", "length is wrong"), ("abcd=", "length is wrong"),
        ("YQ=", "length is wrong"), ("abcé", "neither alphabet"), ("====", "padding"),
    ])
    func damageIsRefusedWithItsLikelyCause(text: String, cause: String) {
        let error = #expect(throws: Base64Error.self) { try Data(anyBase64: text) }
        #expect(error?.description.contains(cause) == true)
    }

    @Test func noCharacterIsEverSkipped() {
        var random = SeededRandom(seed: 2)
        for _ in 0..<2000 {
            let text = random.mutate((random.bytes(upTo: 30) + [1]).base64URL.bytes).text
            guard let bytes = try? Data(anyBase64: text) else { continue }
            #expect(bytes.count == text.utf8.count { $0 != UInt8(ascii: "=") } * 3 / 4)
        }
    }
}

struct TextFormTests {
    @Test func hexRoundTrips() {
        var random = SeededRandom(seed: 3)
        for _ in 0..<200 {
            let bytes = random.bytes(upTo: 20)
            #expect(bytes.hex == bytes.map { String(format: "%02x", $0) }.joined())
            #expect(Data(hex: bytes.hex.uppercased()) == bytes)
        }
        for text in ["a", "0g", "+1", "１２"] { #expect(Data(hex: text) == nil) }
    }

    @Test(arguments: [
        ("2020-11-27T22:41:40Z", 0.0), ("2020-11-27T22:41:40.46Z", 0.46), ("2020-11-27T22:41:40.123456Z", 0.123),
        ("2020-11-28T00:41:40+02:00", 0), ("2020-11-27T17:41:40.5-05:00", 0.5),
    ])
    func timesAreRead(text: String, fraction: Double) throws {
        let date = try #require(Date(rfc3339: text))
        #expect(abs(date.timeIntervalSince1970 - 1_606_516_900 - fraction) < 0.001)
    }

    @Test(arguments: [
        "2020-11-27", "2020-11-27T22:41:40", "2020-02-30T00:00:00Z", "2020-11-27T22:41:40Zjunk", "01/02/2024",
        "2020-11-27T25:00:00Z", "2020-11-27T22:41:40.Z", "99999999999999999999-01-01T00:00:00Z",
    ])
    func ambiguousOrImpossibleTimesAreNot(text: String) { #expect(Date(rfc3339: text) == nil) }

    @Test func damagedTimesNeverLandFarAway() {
        var random = SeededRandom(seed: 4)
        for _ in 0..<2000 {
            let text = random.mutate("2020-11-27T12:41:40.46+01:00".bytes).text
            if let date = Date(rfc3339: text) { #expect(date.rfc3339.prefix(7) == text.prefix(7), "\(text)") }
        }
    }

    @Test func quotedTextCannotSteerATerminalOrGrow() {
        #expect("a\u{1B}[2J\n\u{202E}é".quoted == #""a\u{1B}[2J\n\u{202E}é""#)
        #expect(String(repeating: "x", count: 5000).quoted.count == 203)
    }

    @Test func slipsAreRecognisedAndStrangersAreNot() {
        let names = ["url", "trusted_proxies", "private_listen"]
        #expect(Spelling.nearest(to: "trusted_proxeis", among: names) == "trusted_proxies")
        #expect(Spelling.nearest(to: "privateListen", among: names) == "private_listen")
        #expect(Spelling.nearest(to: "URLs", among: names) == "url")
        #expect(Spelling.nearest(to: "port", among: names) == nil)
        #expect(Spelling.nearest(to: "", among: names) == nil)
    }
}
