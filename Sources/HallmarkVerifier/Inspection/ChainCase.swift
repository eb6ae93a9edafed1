package import Foundation
import HallmarkCrypto
import HallmarkWire

/// One Android chain and what it should be checked against. The app, the signers and the challenge are optional.
package struct ChainCase: Sendable {
    package static let kind = "key_attestation"

    package var chain: [Data]
    package var at: Date?
    package var packageName: String?
    package var signers: [Data] = []
    /// The challenge, or what the app hashed to make it.
    package var clientData: Data?
    /// Exactly the challenge.
    package var clientDataHash: Data?

    package init(chain: [Data]) { self.chain = chain }

    init(_ fields: CaseFields) throws {
        guard let items = try fields.texts("chain", "a list of certificates in base64, leaf first") else {
            throw VerificationError(.malformed, "\(fields.label("chain")) is missing.")
        }
        chain = try items.enumerated().flatMap { index, text in
            if text.contains(PEMCertificates.opening) { return try PEMCertificates.read(text) }
            return try refusing(as: .malformed, "Certificate \(index + 1)") {
                [try Data(exported: .string(text), allowsPlainHex: true)]
            }
        }
        // A challenge that was ignored would pass for one that had been checked.
        guard !fields.has("challenge") else {
            throw VerificationError(.malformed, "\(fields.label("challenge")) must be named client_data, in base64.")
        }
        try override(with: fields)
    }

    /// Replaces this case's values with those that `fields` holds.
    package mutating func override(with fields: CaseFields) throws {
        at = try fields.time("at") ?? at
        if let id = try fields.read("app_id", "text", { $0 }) {
            packageName = id.hasPrefix(Platform.androidPrefix) ? String(id.dropFirst(Platform.androidPrefix.count)) : id
        }
        if let texts = try fields.texts("signers", "a list of SHA-256 digests in hex") {
            signers = try texts.flatMap { $0.split(separator: ",", omittingEmptySubsequences: false) }.map { text in
                do { return try AndroidApp.signer(parsing: String(text)) } catch let error as VerificationError {
                    throw VerificationError(error.code, "\(fields.label("signers")): \(error.reason)")
                }
            }
        }
        if fields.has("client_data") || fields.has("client_data_hash") {
            clientData = try fields.bytes(.clientData)
            clientDataHash = try fields.bytes(.clientDataHash)
        }
    }

    /// The bytes that the attested challenge may be. Some apps pass their challenge as it is, and some hash it first.
    func challenges() throws -> [Data] {
        let exact = clientDataHash.map { [$0, ClientDataHash.exactly($0).hexReading?.bytes].compactMap { $0 } }
        guard let clientData else { return exact ?? [] }
        guard let exact else { return [sha256(clientData), clientData] }
        guard exact.contains(sha256(clientData)) else {
            throw VerificationError(.malformed, "client_data_hash is not the SHA-256 of client_data. Give only one.")
        }
        return [sha256(clientData)]
    }
}
