import Foundation
import HallmarkCore
import HallmarkServer
import HallmarkStorage
import HallmarkWire

extension Command {
    static let database = Command(
        group: "database", summary: "Back the database up, restore it, move it to PostgreSQL, or finalize an upgrade.",
        of: [backUp, restored, move, finalize],
        notes: "These open the database themselves. Run them as the service's user, with its settings.")

    private static let backUp = Command(
        name: "backup", summary: "Copy the SQLite database to a new file, while the service runs.", operand: "FILE",
        options: Option.ofService,
        notes: "The copy needs the master secret, which is not in it."
    ) { arguments in
        let path = try arguments.requiredOperand("the file to write")
        let storage = try Storage(arguments.serviceSettings())
        try storage.backUp(to: path)
        Terminal.print(
            "Copied \(storage.name) to \(path.printable). Keep the master secret too: it is not in the copy.")
        return .success
    }

    private static let restored = Command(
        name: "restored",
        summary: "Declare that the database has gone back in time, so that no forgotten request can be replayed.",
        options: Option.ofService,
        notes: """
            Run it with every replica stopped, after restoring PostgreSQL or putting back a plain copy of the SQLite file.
            The service does this by itself for a copy from `hallmark database backup`, and after the failovers that
            docs/guides/operate.md lists.
            """
    ) { arguments in
        try await arguments.withLocalAdmin { admin, _ in try await admin.session.declareRestored() }
        Terminal.print("Every challenge and proof made so far is now refused. Repeat any admin changes that were lost.")
        return .success
    }

    private static let move = Command(
        name: "move", summary: "Move a stopped SQLite deployment, whole, into an empty PostgreSQL database.",
        operand: "URL",
        options: [
            Option("again", help: "Move a file that has moved before. This counts as restoring a backup."), .json,
        ]
            + Option.ofService, notes: "PGPASSWORD or ~/.pgpass keeps the password out of the URL."
    ) { arguments in
        guard let url = PostgresURL(try arguments.requiredOperand("the PostgreSQL database").trimmed) else {
            throw UsageError("The URL must be \(Settings.databaseForm).")
        }
        var progress = ProgressLines()
        let counts = try Storage(arguments.serviceSettings()).move(to: url, again: arguments.has("again"), by: .command)
        {
            progress.report("\($0): \($1.counted("row"))")
        }
        return try arguments.show(counts) { counts in
            "Moved \(counts["instances", default: 0].counted("instance")), with counters, keys and policy, to \(url).\n"
                + "Set database, and give the same master secret in \(Settings.secretVariable) or secret_file. The old file will not open again."
        }
    }

    private static let finalize = Command(
        name: "finalize", summary: "End a rolling upgrade, so that this release's new features can be used.",
        options: Option.ofService,
        notes: """
            Run it once every replica has this release. Older releases then refuse to start on the database, and it
            cannot be undone. SQLite files and new databases are finalized already.
            """
    ) { arguments in
        let storage = try Storage(arguments.serviceSettings())
        if try await storage.finalize(by: .command) {
            Terminal.print("Finalized \(storage.name). Older releases can no longer start on it.")
        } else {
            Terminal.print("\(storage.name) is finalized already.")
        }
        return .success
    }
}

extension Arguments {
    /// Opens the service's database, which must exist. `work` is also given its name.
    func withLocalAdmin<Value>(_ work: (AdminComponents, String) async throws -> Value) async throws -> Value {
        let settings = try serviceSettings()
        try Storage(settings).requireExisting()
        let service = try await settings.openService(roots: trustRoots())
        let result: Result<Value, any Error>
        do {
            result = .success(try await work(service.admin(as: .command), Storage(settings).name))
        } catch { result = .failure(error) }
        await service.store.close()
        return try result.get()
    }
}

extension Caller {
    /// A command that opens the database itself, and so has no key.
    static let command = Caller(label: "command line (\(ProcessInfo.processInfo.userName.printable))", role: .admin)
}

/// Prints a long job's progress, at most every two seconds.
struct ProgressLines {
    private var next = ContinuousClock.now

    mutating func report(_ line: @autoclosure () -> String) {
        guard .now >= next else { return }
        next = .now + .seconds(2)
        Terminal.log(line())
    }
}
