import HallmarkServer
import HallmarkWire

enum ExitStatus: Int32 {
    case success = 0
    case failure = 1
    case usage = 2
}

struct UsageError: Error, Equatable {
    let message: String

    init(_ message: String) { self.message = message }
}

struct Option {
    let name: String
    /// The placeholder for its value in help, such as `FILE`. Nil for a switch.
    let value: String?
    let isRepeatable: Bool
    let help: String

    init(_ name: String, _ value: String? = nil, repeatable: Bool = false, help: String) {
        self.name = name
        self.value = value
        isRepeatable = repeatable
        self.help = help
    }
}

struct Command: Sendable {
    let name: String
    let summary: String
    var subcommands: [Command] = []
    /// The placeholder for its operand in help. Nil if it takes none.
    var operand: String?
    var options: [Option] = []
    var notes = ""
    /// Help shows this before the list of commands.
    var introduction = ""
    /// An earlier name, which still works but is not listed.
    var formerName: String?
    let action: @Sendable (Arguments) async throws -> ExitStatus

    func run(with words: [String], under parents: [String] = []) async -> ExitStatus {
        let path = parents + [name]
        do {
            if let word = words.first, !word.hasPrefix("-"), !subcommands.isEmpty {
                let rest = Array(words.dropFirst())
                if word == "help" { return await run(with: rest + ["--help"], under: parents) }
                return try await subcommand(named: word).run(with: rest, under: path)
            }
            let wantsHelp = words.prefix { $0 != "--" }.contains { $0 == "--help" || $0 == "-h" }
            guard wantsHelp else { return try await action(Arguments(parsing: words, for: self)) }
            Terminal.print(help(path: path))
            return .success
        } catch let error as UsageError {
            Terminal.complain("\(error.message)\nSee `\(path.joined(separator: " ")) --help`.")
            return .usage
        } catch let problem as Problem {
            // The detail may come from a remote service, so its control characters are escaped.
            Terminal.complain(problem.detail.printable)
            return .failure
        } catch {
            Terminal.complain("\(error)")
            return error is SettingError ? .usage : .failure
        }
    }

    private func subcommand(named word: String) throws -> Command {
        guard let command = subcommands.first(where: { $0.name == word || $0.formerName == word }) else {
            throw UsageError(
                "There is no command \(word.quoted). \(Spelling.advice(for: word, among: subcommands.map(\.name)))")
        }
        return command
    }

    private func help(path: [String]) -> String {
        let usage = path + [subcommands.isEmpty ? nil : "COMMAND", operand, "[options]"].compactMap { $0 }
        let flags = (options + [Option("help", help: "Print this help.")]).map {
            ("--\($0.name) \($0.value ?? "")", $0.help)
        }
        return [
            summary, "Usage: \(usage.joined(separator: " "))", introduction,
            subcommands.isEmpty ? "" : "Commands:\n" + Terminal.table(subcommands.map { ($0.name, $0.summary) }),
            "Options:\n" + Terminal.table(flags), notes,
        ].filter { !$0.isEmpty }.joined(separator: "\n\n")
    }
}
