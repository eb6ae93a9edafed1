import Foundation
import HallmarkWire

/// Returns fake evidence that no service accepts, or always throws one chosen failure.
struct StubSource: EvidenceSource {
    let failure: HallmarkError.Cause?

    private static let text = "stub"

    func start() {}

    func forget() {}

    func token() throws -> Hallmark.Token { try unlessFailing(Hallmark.Token(value: Self.text, expiresIn: 3600)) }

    func cachedToken() -> String? { try? token().value }

    func headers(for target: RequestTarget, level: Hallmark.Level) throws -> [String: String] {
        switch level.kind {
        case .token: try unlessFailing([HeaderName.token: Self.text])
        case .proof: try unlessFailing([HeaderName.token: Self.text, HeaderName.proof: Self.text])
        case .assertion: try unlessFailing([HeaderName.token: Self.text, HeaderName.assertion: Self.text])
        }
    }

    func discard(_ stale: StaleEvidence) -> Bool { false }

    func replaceToken(_ token: String) {}

    func sign(_ payload: Data) throws -> Hallmark.Signature {
        try unlessFailing(Hallmark.Signature(rawRepresentation: Data(count: 64), publicKey: Data(count: 65)))
    }

    func withKey<Reply: Sendable>(_ use: @escaping @Sendable (AttestKey) async throws -> Reply) async throws -> Reply {
        let key = AttestKey(
            id: Data(count: 32).base64EncodedString(), authPublicKey: Data(count: 65), account: nil,
            instanceID: Self.text,
            makeAssertion: { _ in Data(Self.text.utf8) }, makeSignature: { _ in Data(count: 64) },
            collectSignals: { [] })
        return try await use(unlessFailing(key))
    }

    func clientAttestationHeaders(for server: String, challenge: String?, forceNew: Bool) throws -> [String: String] {
        try unlessFailing([HeaderName.clientAttestation: Self.text, HeaderName.clientAttestationProof: Self.text])
    }

    func deviceToken() throws -> Data { try unlessFailing(Data(Self.text.utf8)) }

    func describeState() -> [(name: String, value: String)] { [("stub", failure?.rawValue ?? "succeeds")] }

    private func unlessFailing<Value>(_ value: Value) throws -> Value {
        if let failure {
            throw HallmarkError(failure, at: .generateKey, "This is a stub, or a system with no App Attest.")
        }
        return value
    }
}
