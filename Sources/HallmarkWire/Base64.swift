package import Foundation

package struct Base64Error: Error, Equatable, CustomStringConvertible {
    /// Completes a sentence that starts with the field's name.
    package let description: String
}

extension Data {
    /// Reads either alphabet, padded or not. No character is ever skipped: damaged input is refused.
    package init(anyBase64 text: some StringProtocol) throws {
        var characters = Array(text.utf8)
        var padding = 0
        while padding < 2, characters.last == UInt8(ascii: "=") {
            characters.removeLast()
            padding += 1
        }
        for index in characters.indices {
            switch Unicode.Scalar(characters[index]) {
            case "A"..."Z", "a"..."z", "0"..."9", "+", "/": break
            case "-": characters[index] = UInt8(ascii: "+")
            case "_": characters[index] = UInt8(ascii: "/")
            case let stray: throw Base64Error(description: "is not base64: \(Self.explain(stray, at: index + 1))")
            }
        }
        let missing = (4 - characters.count % 4) % 4
        characters.append(contentsOf: repeatElement(UInt8(ascii: "="), count: missing))
        guard missing < 3, padding == 0 || padding == missing, let decoded = Data(base64Encoded: Data(characters))
        else { throw Base64Error(description: "is not base64: its length is wrong, so it was probably cut short") }
        self = decoded
    }

    /// Unpadded, as the protocol writes every binary value.
    package var base64URL: String {
        var characters = [UInt8](base64EncodedData())
        while characters.last == UInt8(ascii: "=") { characters.removeLast() }
        for index in characters.indices {
            if characters[index] == UInt8(ascii: "+") { characters[index] = UInt8(ascii: "-") }
            if characters[index] == UInt8(ascii: "/") { characters[index] = UInt8(ascii: "_") }
        }
        return String(decoding: characters, as: UTF8.self)
    }

    private static func explain(_ stray: Unicode.Scalar, at position: Int) -> String {
        switch stray {
        case " ": "character \(position) is a space, probably a + that crossed a form or a query; send base64url"
        case "%": "character \(position) is a %, so it is probably still URL-encoded; send base64url"
        case "\r", "\n": "character \(position) is a line break; encode it without line wrapping"
        case "=": "character \(position) is padding, which belongs only at the end"
        default:
            "character \(position), \(stray.isASCII ? String(stray).quoted : "which is not ASCII"), belongs to neither alphabet"
        }
    }
}
