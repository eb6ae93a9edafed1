import Foundation
import HallmarkClient
import HallmarkCrypto
import HallmarkSimulation
import HallmarkTestSupport
import HallmarkTesting
import Testing

struct CanonicalURLTests {
    private func canonical(_ target: String) throws -> String {
        let origin = "https://api.example.com"
        let url = try #require(URL(string: origin + target))
        return String(Hallmark.canonicalURL(for: url).absoluteString.dropFirst(origin.count))
    }

    @Test(arguments: [
        ("/a?ids=1;2", "/a?ids=1%3B2"), ("/v1//a", "/v1/a"), ("/a/./b", "/a/b"), ("/a/b/../c/", "/a/c/"),
        ("/a/b/..", "/a/"), ("/../..", "/"), ("//", "/"), ("/a//../b", "/b"), ("/a/%2e%2E/b/%2E", "/b/"),
        ("//caf%C3%A9;v=1/a%2Fb?q=%37;#x;y", "/caf%C3%A9;v=1/a%2Fb?q=%37%3B#x;y"),
    ])
    func whatTraefikWouldRewriteIsRewrittenFirst(given: String, expected: String) throws {
        #expect(try canonical(given) == expected)
    }

    @Test func anApostropheInTheQueryIsEscapedAsFetchWouldEscapeIt() throws {
        #expect(try canonical("/o'brien?q=o'brien") == "/o'brien?q=o%27brien")
    }

    @Test(arguments: ["", "/", "/a/", "/a;b", "/.../.a/b.", "/a%2F%2F..%2Fb", "/%FF", "/a?", "/a?next=//x/../y&z=%3b"])
    func everythingElseIsKept(target: String) throws {
        #expect(try canonical(target) == target)
    }

    @Test func anyURLBecomesOneThatNeedsNoMoreCleaning() throws {
        var random = SeededRandom(seed: 1)
        let pieces = ["/", "/", "/", ".", "..", "%2e", "%2F", "a", ";", "?", "=", "%5B", "%FF"]
        for _ in 0..<2000 {
            let target = "/" + (0..<random.number(0...12)).map { _ in random.pick(pieces) }.joined()
            let result = try canonical(target)
            let path = result.prefix { $0 != "?" }
            let segments = path.replacingOccurrences(of: "%2e", with: ".").split(separator: "/")
            #expect(!path.contains("//"), "\(target)")
            #expect(Set(segments).isDisjoint(with: [".", ".."]), "\(target)")
            #expect(!result.dropFirst(path.count).contains(";"), "\(target)")
            #expect(try canonical(result) == result, "\(target)")
        }
    }

    @Test func headersForAnotherHTTPStackSignTheURLAsGiven() async throws {
        let rig = try await Rig()
        let app = rig.phone.launch()
        let headers = try await app.hallmark.headers(for: request("https://api.example.com/v1//a?b=1;2"), level: .proof)
        let proof = try JWS(parsing: #require(headers["Hallmark-Proof"]).bytes, name: "The proof")
        let claims = try JSONValue(parsing: proof.payload)
        #expect(claims["htu"]?.text == "https://api.example.com/v1//a")
        #expect(claims["query"]?.text == "b=1;2")
    }
}
