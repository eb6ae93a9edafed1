import Foundation
import HallmarkTestSupport
import HallmarkTesting
import HallmarkVerifier
import Testing

let authority = try! TestAuthority()
let testRoots = try! TrustRoots.test(rootPEM: authority.rootPEM)
let now = Date(timeIntervalSince1970: 1_800_000_000)
let challenge = "a challenge".bytes
let challengeHash = TestPhone.clientDataHash(of: challenge)

/// A phone, and a verifier for its app.
struct Bench {
    var phone = try! TestPhone(appID: appID, authority: authority)
    var verifier = AppAttestVerifier(appID: appID, roots: testRoots)

    @discardableResult
    func attest(_ flaw: Flaw? = nil, checkedAfter delay: TimeInterval = 0) throws -> AttestedKey {
        try verify(attestation: phone.attest(clientDataHash: challengeHash, flaw: flaw, at: now), at: now + delay)
    }

    func verify(attestation: Data, at time: Date = now) throws -> AttestedKey {
        try verifier.verifyAttestation(
            attestation, keyID: phone.keyID, clientDataHash: .sha256(of: challenge), at: time)
    }

    @discardableResult
    func assert(_ flaw: Flaw? = nil) throws -> VerifiedAssertion {
        var phone = phone
        return try verify(assertion: phone.assert(clientDataHash: challengeHash, flaw: flaw))
    }

    func verify(assertion: Data) throws -> VerifiedAssertion {
        try verifier.verifyAssertion(
            assertion, publicKey: phone.publicKey, clientDataHash: .sha256(of: challenge),
            previousCounter: phone.counter)
    }
}

func expectRefusal(
    _ code: String, saying words: String = "", sourceLocation: SourceLocation = #_sourceLocation,
    _ work: () throws -> Any
) {
    let error = #expect(throws: VerificationError.self, sourceLocation: sourceLocation) { try work() }
    #expect(error?.code.rawValue == code, "\(error?.reason ?? "")", sourceLocation: sourceLocation)
    #expect(
        words.isEmpty || error?.reason.contains(words) == true, "\(error?.reason ?? "")", sourceLocation: sourceLocation
    )
}
