package import Foundation
import HallmarkWire

package enum EvidenceKind: String, Sendable, CaseIterable {
    case attestation, assertion, receipt

    /// Tells the kinds apart by how they start, so that even damaged evidence is explained as what it is.
    package init?(guessingFrom bytes: Data) {
        switch bytes.first {
        case 0xA3: self = .attestation  // A CBOR map of three.
        case 0xA2: self = .assertion  // A CBOR map of two.
        case 0x30: self = .receipt  // An ASN.1 sequence.
        default: return nil
        }
    }
}

extension Data {
    /// Reads evidence as people paste it: raw, or in either base64 alphabet with line breaks, indents or quotes.
    package init(pastedEvidence input: Data) throws {
        // Raw evidence is never valid UTF-8.
        guard let text = input.withoutByteOrderMark.utf8Text else {
            guard EvidenceKind(guessingFrom: input) != nil else {
                throw VerificationError(
                    .malformed, "The input is neither raw evidence nor UTF-8 text. Save text as UTF-8.")
            }
            self = input
            return
        }
        var joined = Substring(text.split(whereSeparator: \.isNewline).map(\.trimmed).joined())
        if joined.count > 1, joined.first == joined.last, joined.first == "\"" || joined.first == "'" {
            joined = joined.dropFirst().dropLast()
        }
        guard !joined.isEmpty else { throw VerificationError(.malformed, "The input is empty.") }
        // Copied from JSON, it has its slashes escaped, and its line breaks too.
        let unescaped = [("\\/", "/"), ("\\r", ""), ("\\n", "")].reduce(String(joined)) {
            $0.replacingOccurrences(of: $1.0, with: $1.1)
        }
        self = try refusing(as: .malformed, "The evidence") { try Data(anyBase64: unescaped) }
    }
}
