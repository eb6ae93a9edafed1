import Foundation
import HallmarkCrypto
import HallmarkVerifier

/// The value of `Hallmark-Assertion`. Only its form has been checked.
struct SignedRequest: Sendable {
    let instanceID: InstanceID
    let platform: Platform
    let text: RequestText
    let assertion: any ParsedAssertion
    let hash: ClientDataHash

    /// An Android phone sends a plain ES256 signature. Apple's assertions are always longer.
    private static let androidSignatureSize = 64

    init(parsing header: String, apps: AppRegistry) throws {
        let name = HeaderName.assertion
        let parts = Data(utf8Of: header).dottedParts(atMost: 3)
        guard parts.count == 2 else {
            throw Problem(
                .malformed, "\(name) must be the signed text and its assertion, in base64url, joined by a dot.")
        }
        func decoded(_ index: Int, _ part: String, limit: Int) throws -> Data {
            let bytes: Data
            do { bytes = try parts[index].withUnsafeBytes(Data.init(anyBase64:)) } catch {
                throw Problem(.malformed, "\(name): the \(part) \(error).")
            }
            try Limits.require(bytes.count, atMost: limit, for: "\(name): the \(part)")
            return bytes
        }
        let signed = try decoded(0, "signed text", limit: Limits.signedText)
        hash = .sha256(of: signed)
        text = try RequestText(parsing: signed)
        instanceID = try InstanceID(field: text.instanceID, in: name)
        let signature = try decoded(1, "assertion", limit: Limits.assertion)
        if text.jti != nil, signature.isDERSignature { throw Problem.derSignature }
        platform = signature.count == Self.androidSignatureSize ? .android : .apple
        if platform == .android { try (text.jti ?? "").validateAsLabel("\(name): jti", limit: Limits.proofID) }
        assertion = try apps.provider(for: platform).parseAssertion(signature)
    }

    /// What is marked as used on a platform with no counter. It covers the instance's ID, so that one instance cannot
    /// use up another's, and never the signature, which anyone can alter.
    var digest: Data {
        guard let jti = text.jti else { return hash.bytes }
        return sha256(Data("assertion".utf8) + instanceID.bytes + Data(utf8Of: jti))
    }
}
