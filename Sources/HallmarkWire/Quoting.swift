extension StringProtocol {
    /// The text with its control characters escaped, so that it is safe in a terminal or a log.
    package var printable: String {
        unicodeScalars.map { $0.isPrintable ? String($0) : $0.escaped(asASCII: true) }.joined()
    }

    /// Whether it holds only printable ASCII and no space, so that it is safe in a header.
    package var isVisibleASCII: Bool { utf8.allSatisfy { $0 > 0x20 && $0 < 0x7F } }

    /// Untrusted text made safe for a message: escaped, cut to 200 characters, and put in quotes.
    package var quoted: String {
        let shown = String(String.UnicodeScalarView(unicodeScalars.prefix(200)))
        return "\"\(shown.printable)\(shown.utf8.count < utf8.count ? "…" : "")\""
    }
}

extension Unicode.Scalar {
    /// False if a terminal or a log viewer might act on it.
    var isPrintable: Bool {
        switch properties.generalCategory {
        case .control, .format, .lineSeparator, .paragraphSeparator: false
        default: true
        }
    }
}
