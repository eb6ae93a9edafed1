extension StringProtocol {
    /// The text with nothing that a terminal or a log viewer would act on.
    package var printable: String {
        unicodeScalars.map { scalar in
            switch scalar.properties.generalCategory {
            case .control, .format, .lineSeparator, .paragraphSeparator: scalar.escaped(asASCII: true)
            default: String(scalar)
            }
        }.joined()
    }

    /// Outside text as a message may repeat it: printable, bounded and in quotes.
    package var quoted: String {
        let shown = String(String.UnicodeScalarView(unicodeScalars.prefix(200)))
        return "\"\(shown.printable)\(shown.utf8.count < utf8.count ? "…" : "")\""
    }
}
