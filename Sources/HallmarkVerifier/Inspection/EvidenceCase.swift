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

    /// Reads a case in JSON, or the evidence alone.
    package init(parsing input: Data) throws {
        if let members = try Self.members(in: input) {
            try self.init(members: members)
        } else {
            try self.init(bareEvidence: Data(pastedEvidence: input))
        }
    }

    /// Nil unless the input starts as a JSON object does.
    static func members(in input: Data) throws -> [String: JSONValue]? {
        let start = input.withoutByteOrderMark.utf8Text?.trimmed.prefix(2) ?? ""
        guard start.hasPrefix("{") || start == "//" || start == "/*" else { return nil }
        do {
            return try JSON.decodeFile([String: JSONValue].self, from: input, name: "The case")
        } catch let problem as Problem {
            throw VerificationError(problem.code, problem.detail)
        }
    }

    init(members: [String: JSONValue]) throws {
        guard members["type"] == .string("Buffer"), members["data"] != nil else {
            try self.init(CaseFields(members, of: "The case"))
            return
        }
        let evidence = try refusing(as: .malformed, "The evidence") {
            try Data(exported: .object(members), allowsPlainHex: true)
        }
        try self.init(bareEvidence: evidence)
    }

    private init(bareEvidence evidence: Data) throws {
        // A certificate opens with two sequences, and a receipt with a sequence and an object identifier.
        guard !(evidence.starts(with: [0x30, 0x82]) && evidence.dropFirst(4).first == 0x30) else {
            throw VerificationError(
                .malformed,
                "This is a certificate. Give an Android chain in PEM, or as a JSON list in base64, leaf first.")
        }
        guard let kind = EvidenceKind(guessingFrom: evidence) else {
            throw VerificationError(
                .malformed,
                "This is not an attestation, assertion or receipt. In base64 they start with o2, om and MI. "
                    + "Check that it is whole, and encoded only once. Give an Android chain in PEM.")
        }
        self.init(kind, evidence: evidence)
    }

    private init(_ fields: CaseFields) throws {
        let kind = try Self.kind(of: fields)
        guard let evidence = try fields.bytes(kind.field) else {
            throw VerificationError(.malformed, "\(fields.label(kind.rawValue)) is missing.")
        }
        self.init(kind, evidence: evidence)
        try override(with: fields)
    }

    private static func kind(of fields: CaseFields) throws -> EvidenceKind {
        let named = try fields.read("kind", "attestation, assertion, receipt or key_attestation") {
            EvidenceKind(rawValue: $0.lowercased())
        }
        if let named { return named }
        let present = EvidenceKind.allCases.filter { fields.has($0.rawValue) }
        // Backends store the receipt that came in an attestation beside it.
        if present == [.attestation, .receipt] { return .attestation }
        guard present.count == 1 else {
            throw VerificationError(
                .malformed,
                "The case needs one of attestation, assertion and receipt, and has \(present.count). "
                    + "With several, name one in kind. An Android case needs chain.")
        }
        return present[0]
    }

    /// Replaces this case's values with those that `fields` holds.
    package mutating func override(with fields: CaseFields) throws {
        appID = try fields.read("app_id", "text") { $0 } ?? appID
        environment = try fields.environment() ?? environment
        at = try fields.time("at") ?? at
        if let key = try fields.bytes(.publicKey) {
            publicKey = key
            // The earlier key ID belongs to the public key that was just replaced.
            keyID = nil
        }
        keyID = try fields.bytes(.keyID) ?? keyID
        if fields.has("client_data") || fields.has("client_data_hash") {
            clientData = try fields.bytes(.clientData)
            clientDataHash = try fields.bytes(.clientDataHash)
        }
        previousCounter = try fields.counter("previous_counter") ?? previousCounter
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
