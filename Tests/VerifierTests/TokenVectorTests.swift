import Foundation
import HallmarkTestSupport
import HallmarkVerifier
import HallmarkWire
import Testing

/// The backend libraries run the same file.
struct TokenVectorTests {
    private struct Outcome: Decodable, Equatable {
        var code: ErrorCode?
        var instanceId: String?
        var appId: String?
        var kind: TokenKind?
        var flags: [String]?
    }

    private struct Case: Decodable {
        let name: String
        let token: String
        let keySet: String
        let apps: Set<String>
        let kinds: Set<TokenKind>
        let testRoot: Bool
        let now: TimeInterval
        let expect: Outcome
    }

    private struct Vectors: Decodable {
        let keySets: [String: JSONValue]
        let unusableKeySets: [JSONValue]
        let tokens: [Case]
    }

    private let vectors: Vectors

    init() throws {
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        let file = projectFolder.appendingPathComponent("vectors/tokens.json")
        vectors = try decoder.decode(Vectors.self, from: Data(contentsOf: file))
    }

    @Test func eachTokenHasItsExpectedOutcome() throws {
        #expect(!vectors.tokens.isEmpty)
        for item in vectors.tokens {
            let keySet = try JSON.encode(#require(vectors.keySets[item.keySet]))
            var verifier = try TokenVerifier(keySet: keySet, appIDs: item.apps)
            verifier.kinds = item.kinds
            verifier.expectsTestRoot = item.testRoot
            let outcome: Outcome
            do {
                let token = try verifier.verifyToken(item.token, at: Date(timeIntervalSince1970: item.now))
                outcome = Outcome(instanceId: token.subject, appId: token.appID, kind: token.kind, flags: token.flags)
            } catch let error as VerificationError {
                outcome = Outcome(code: error.code)
            }
            #expect(outcome == item.expect, "\(item.name)")
        }
    }

    @Test func anUnusableKeySetIsMalformed() throws {
        #expect(!vectors.unusableKeySets.isEmpty)
        for keySet in vectors.unusableKeySets {
            let data = try JSON.encode(keySet)
            let error = #expect(throws: VerificationError.self) { try TokenVerifier(keySet: data, appIDs: []) }
            #expect(error?.code == .malformed)
        }
    }
}
