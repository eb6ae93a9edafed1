package import Foundation
import HallmarkWire

/// What someone gave to `hallmark verify` or the console, from either platform.
package enum PastedEvidence {
    case apple(EvidenceCase)
    case android(ChainCase)

    /// Reads a case in JSON, Apple's evidence alone, or a chain in PEM or as a JSON list.
    package init(parsing input: Data) throws {
        try requireSize(input.count, atMost: EvidenceCase.sizeLimit, of: "input")
        if let members = try EvidenceCase.members(in: input) {
            self =
                Self.isChainCase(members)
                ? .android(try ChainCase(CaseFields(members, of: "The case", besides: ["chain", "signers"])))
                : .apple(try EvidenceCase(members: members))
            return
        }
        let text = input.withoutByteOrderMark.utf8Text?.trimmed ?? ""
        if text.hasPrefix("[") {
            let list = try refusingProblems(as: .malformed) {
                try JSON.decodeFile(JSONValue.self, from: input, name: "The chain")
            }
            self = .android(try ChainCase(CaseFields(["chain": list]) { "The \($0)" }))
        } else if text.contains("CERTIFICATE-----") {
            self = .android(ChainCase(chain: try PEMCertificates.read(text)))
        } else {
            self = .apple(try EvidenceCase(parsing: input))
        }
    }

    /// A backend may store a field named `chain` beside Apple's evidence.
    private static func isChainCase(_ members: [String: JSONValue]) -> Bool {
        if case .string(let kind) = members["kind"] { return kind.trimmed.lowercased() == ChainCase.kind }
        let fields = CaseFields(members) { $0 }
        return fields.has("chain") && !EvidenceKind.allCases.contains { fields.has($0.rawValue) }
    }
}
