import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkServer
import HallmarkVerifier

extension Command {
    static let importInstances = Command(
        name: "import", summary: "Move keys in from another system, with their counters, accounts and bans.",
        operand: "FILE",
        options: [
            Option("column", "NAME=FIELD", repeatable: true, help: "Read this column as that field. Repeatable."),
            Option("ignore", "NAME", repeatable: true, help: "Do not read this column. Repeatable."),
            Option("dry-run", help: "Say what would happen, and write nothing."),
            .json,
        ] + Option.ofService,
        notes: """
            FILE, or - for standard input, holds JSON lines, a JSON array, or CSV with a header. Each row has either
              app_id, counter, public_key and environment, or
              app_id, counter, attestation, key_id, at, and client_data or client_data_hash.
            It may also have account, receipt, and revoked or not_revoked. docs/guides/migrate.md has the rules.
            It writes to the database itself, whether or not the service is running. Running it again is safe: a known
            key's counter only ever rises. Each bad line is named and skipped, and makes the exit status 1.

            Example:
              hallmark instances import keys.csv --column sign_count=counter --ignore email --dry-run
            """
    ) { arguments in
        let columns = try arguments.importColumns()
        let stream = try ByteStream(path: arguments.requiredOperand("the file to import"))
        let isDryRun = arguments.has("dry-run")
        if isDryRun { try Storage(arguments.serviceSettings()).requireUnchangedByOpening() }
        let (run, database) = try await arguments.withLocalAdmin { admin, database in
            var rows = try ExportReader(stream: stream, rowLimit: EvidenceCase.sizeLimit, columns: columns)
            for line in rows.skippedLines { Terminal.log("line \(line): A title above the header is skipped.") }
            var run = ImportRun(admin: admin, columns: columns, isDryRun: isDryRun)
            try await run.take(&rows, from: stream)
            return (run, database)
        }
        guard run.counts.rows > 0 else {
            throw Problem(.malformed, "\(stream.name) holds no keys. Check the export that made it.")
        }
        _ = try arguments.show(run.counts) {
            isDryRun ? "Nothing was written. An import into \(database) would give: \($0)." : "Into \(database): \($0)."
        }
        return run.counts.bad == 0 ? .success : .failure
    }
}

extension Arguments {
    fileprivate func importColumns() throws -> ImportColumns {
        var named: [(column: String, field: ImportField?)] = all("ignore").map { ($0, nil) }
        for pair in all("column") {
            guard let equals = pair.lastIndex(of: "=") else {
                throw UsageError("--column must be NAME=FIELD, such as sign_count=counter, not \(pair.quoted).")
            }
            let column = pair[..<equals].trimmed
            let name = pair[equals...].dropFirst().trimmed
            guard let field = ImportField(rawValue: name) else {
                throw UsageError(
                    "--column takes your column first, and then a field. There is no field \(name.quoted). "
                        + Spelling.advice(for: name, among: ImportField.names))
            }
            named.append((column, field))
        }
        do { return try ImportColumns(named) } catch let problem as Problem { throw UsageError(problem.detail) }
    }
}
