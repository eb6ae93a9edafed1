package import Foundation
import HallmarkCrypto
package import HallmarkWire

/// One piece of evidence and what it should be checked against, as far as that is known.
package struct EvidenceCase: Sendable {
    package let kind: EvidenceKind
    package var evidence: Data
    package var appID: String?
    package var environment: AppAttestEnvironment?
    package var at: Date?
    package var keyID: Data?
    package var publicKey: Data?
    package var clientData: Data?
    package var clientDataHash: Data?
    package var previousCounter: UInt32?

    /// Room for the largest evidence in wrapped base64, with its client data.
    package static let sizeLimit = 1024 * 1024

    package init(_ kind: EvidenceKind, evidence: Data) {
        self.kind = kind
        self.evidence = evidence
    }

    /// Reads a case in JSON, or bare evidence.
    package init(parsing input: Data) throws {
        let start = input.withoutByteOrderMark.utf8Text?.trimmed.prefix(2) ?? ""
        do {
            if start.hasPrefix("{") || start == "//" || start == "/*" {
                try self.init(Fields(JSON.decodeFile([String: JSONValue].self, from: input, name: "The case")))
                return
            }
        } catch let problem as Problem {
            throw VerificationError(problem.code, problem.detail)
        }
        let evidence = try Data(pastedEvidence: input)
        guard let kind = EvidenceKind(guessingFrom: evidence) else {
            throw VerificationError(
                .malformed,
                "This is not an attestation, assertion or receipt. In base64 they start with o2, om and MI. "
                    + "Check that it is whole, and encoded only once.")
        }
        self.init(kind, evidence: evidence)
    }

    private init(_ fields: Fields) throws {
        let present = EvidenceKind.allCases.filter { fields.values[$0.rawValue] != nil }
        let named = try fields.read("kind", "attestation, assertion or receipt") {
            EvidenceKind(rawValue: $0.lowercased())
        }
        guard let kind = named ?? (present.count == 1 ? present[0] : nil) else {
            throw VerificationError(
                .malformed,
                "The case needs one of attestation, assertion and receipt, and has \(present.count). With several, name one in kind."
            )
        }
        guard let evidence = try fields.bytes(kind.rawValue) else {
            throw VerificationError(.malformed, "The case: \(kind.rawValue) is missing.")
        }
        self.init(kind, evidence: evidence)
        appID = try fields.read("app_id", "text") { $0 }
        environment = try fields.read("environment", "production or development") {
            AppAttestEnvironment(rawValue: $0.lowercased())
        }
        at = try fields.read("at", "a time such as 2026-10-12T06:20:13Z", Date.init(rfc3339:))
        keyID = try fields.bytes("key_id")
        publicKey = try fields.bytes("public_key")
        clientData = try fields.bytes("client_data")
        clientDataHash = try fields.bytes("client_data_hash")
        previousCounter = try fields.counter("previous_counter")
    }

    /// The fields without which no verdict is possible.
    package var missingFields: [String] {
        [
            appID == nil ? "app_id" : nil,
            kind != .receipt && clientData == nil && clientDataHash == nil ? "client_data" : nil,
            kind != .attestation && publicKey == nil ? "public_key" : nil,
        ].compactMap { $0 }
    }

    package var json: JSONValue {
        let bytes = [
            kind.rawValue: evidence, "key_id": keyID, "public_key": publicKey, "client_data": clientData,
            "client_data_hash": clientDataHash,
        ]
        let texts = ["kind": kind.rawValue, "app_id": appID, "environment": environment?.rawValue, "at": at?.rfc3339]
        var fields = texts.merging(bytes.mapValues { $0?.base64EncodedString() }) { text, _ in text }
            .compactMapValues { $0.map(JSONValue.string) }
        fields["previous_counter"] = previousCounter.map { .number(Double($0)) }
        return .object(fields)
    }
}

/// A case's fields. Others are ignored, unless they look like a slip for one of these.
private struct Fields {
    let values: [String: JSONValue]

    private static let names =
        EvidenceKind.allCases.map(\.rawValue) + [
            "kind", "app_id", "environment", "at", "key_id", "public_key", "client_data", "client_data_hash",
            "previous_counter",
        ]

    init(_ values: [String: JSONValue]) throws {
        self.values = values.filter { $0.value != .null }
        for name in values.keys.sorted() where !Self.names.contains(name) {
            guard let meant = Spelling.nearest(to: name, among: Self.names), values[meant] == nil else { continue }
            throw VerificationError(.malformed, "The case has a field \(name.quoted). Did you mean \(meant)?")
        }
    }

    func read<Value>(_ name: String, _ form: String, _ convert: (String) throws -> Value?) throws -> Value? {
        guard let value = values[name] else { return nil }
        guard case .string(let text) = value, let converted = try convert(text.trimmed) else {
            throw VerificationError(.malformed, "The case: \(name) must be \(form).")
        }
        return converted
    }

    func bytes(_ name: String) throws -> Data? {
        try read(name, "base64") { text in
            try refusing(as: .malformed, "The case: \(name)") { try Data(anyBase64: text.filter { !$0.isNewline }) }
        }
    }

    func counter(_ name: String) throws -> UInt32? {
        if case .number(let number) = values[name], let counter = UInt32(exactly: number) { return counter }
        return try read(name, "a whole number from 0 to \(UInt32.max)") { UInt32($0) }
    }
}
