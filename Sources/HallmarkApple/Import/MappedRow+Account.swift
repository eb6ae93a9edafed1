import HallmarkVerifier

extension MappedRow {
    func account(columns: ImportColumns, isCSV: Bool) throws -> String? {
        guard let cell = cells[.account], let account = try fields.identifier("account") else { return nil }
        let label = cell.column == "account" ? "account" : "The column \(cell.column.quoted)"
        try account.validateAsLabel(label, limit: Limits.account)
        let isExact = columns.isMapped(cell.column) || (cell.column == "account" && !isCSV)
        guard isExact || !Self.isProbablyNoAccount(account) else {
            throw Problem(
                .malformed,
                "\(label) is \(account.quoted), which looks like nobody, or like a number that a spreadsheet has changed. "
                    + "Correct the export. If it is right, map the column to account with --column.")
        }
        return account
    }

    /// A key that is linked to the wrong account refuses its real user, and importing again would not mend that.
    private static func isProbablyNoAccount(_ account: String) -> Bool {
        let text = account.trimmed.lowercased()
        let placeholders = ["-1", "null", "nil", "none", "undefined", "nan", "na", "n/a", "#n/a"]
        if ["true", "false", "t", "f"].contains(text) { return true }
        if text.hasPrefix("{") || text.hasPrefix("[") { return true }
        if placeholders.contains(text) || text.allSatisfy({ $0 == "0" || $0 == "-" }) { return true }
        guard text.allSatisfy({ "0123456789.,e+".contains($0) }) else { return false }
        return text.contains("e+") || text.contains(",") || text.hasSuffix(".0") || text.hasSuffix(".00")
    }
}
