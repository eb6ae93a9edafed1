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
    /// Reads evidence as people paste it: raw, in hex, or in either base64 alphabet, with line breaks, indents or quotes.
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
        let lines = text.split(whereSeparator: \.isNewline).map(\.trimmed).filter { !$0.hasPrefix("```") }
        let joined = Self.unwrapped(Self.unquoted(lines.joined()))
        guard !joined.isEmpty else { throw VerificationError(.malformed, "The input is empty.") }
        // Copied from JSON, it has its slashes escaped, and its line breaks too.
        let unescaped = [("\\/", "/"), ("\\r", ""), ("\\n", "")].reduce(String(joined)) {
            $0.replacingOccurrences(of: $1.0, with: $1.1)
        }
        self = try Data(hex: unescaped) ?? refusing(as: .malformed, "The evidence") { try Data(anyBase64: unescaped) }
    }

    /// The last quoted part, as in `"attestation": "o2…",` or `Optional("o2…")`, or else the whole text.
    private static func unquoted(_ text: String) -> String {
        let parts = text.split(omittingEmptySubsequences: false) { "\"'`".contains($0) }
        return parts.count >= 3 && parts[parts.count - 1].count <= 2 ? String(parts[parts.count - 2]) : text
    }

    /// Spaces at every usual line length were line breaks. Any others may have been plus signs, and stay.
    private static func unwrapped(_ text: String) -> String {
        let pieces = text.split(separator: " ")
        let wasWrapped = [64, 76].contains { width in pieces.dropLast().allSatisfy { $0.count == width } }
        return wasWrapped ? pieces.joined() : text
    }
}
