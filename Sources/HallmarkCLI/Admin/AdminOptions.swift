import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkHTTP
import HallmarkServer
import HallmarkWire

extension Option {
    static let config = Option("config", "FILE", help: "The service's settings file.")
    static let json = Option("json", help: "Print JSON, for scripts.")
    static let limit = Option("limit", "N", help: "Show at most this many (default: 50).")

    /// Options for commands that call a running service.
    static let ofAdmin = [
        Option(
            "admin-url", "URL",
            help: "The private listener (default: \(Settings.adminURLVariable), or as the settings say)."),
        config, json,
    ]
}

extension Command {
    static let adminNote = "It calls the service's private listener, with the key in \(AdminKey.variable)."

    /// Makes a command that only groups subcommands.
    init(group name: String, summary: String, of subcommands: [Command], notes: String = adminNote) {
        self.init(name: name, summary: summary, subcommands: subcommands, notes: notes) { _ in
            throw UsageError("Name a command: \(subcommands.map(\.name).joined(separator: ", ")).")
        }
    }
}

extension Arguments {
    /// The settings as `serve` would read them. `options` pairs this command's options with the settings that they set.
    func settings(from options: [(option: String, setting: String)] = [], needsApps: Bool) throws -> Settings {
        let flags = options.filter { has($0.option) }.map { option, setting in
            Settings.Flag("--\(option)", setting: setting, text: all(option).joined(separator: ","))
        }
        return try Settings(
            file: self["config"], variables: ProcessInfo.processInfo.environment, flags: flags, needsApps: needsApps)
    }

    /// The key comes from the environment, because other users of the machine can read a process's flags.
    func adminClient() throws -> ServiceClient {
        let variables = ProcessInfo.processInfo.environment.filter { !$0.value.trimmed.isEmpty }
        guard let key = variables[AdminKey.variable]?.trimmed, key.isVisibleASCII else {
            throw UsageError("Set \(AdminKey.variable) to an admin key. The service prints one at its first start.")
        }
        let address =
            try self["admin-url"] ?? variables[Settings.adminURLVariable]
            ?? settings(needsApps: false).adminURL
        guard ServiceURL(validating: address.trimmed) != nil, let base = URL(string: address.trimmed) else {
            throw UsageError("The admin URL must be like http://127.0.0.1:8081, with no user or query.")
        }
        return ServiceClient(base: base, apiKey: key)
    }

    func requiredOperand(_ what: String) throws -> String {
        guard let operand else { throw UsageError("Name \(what).") }
        return operand
    }

    /// Prints `value` as JSON with `--json`, and otherwise prints the text that `describe` returns.
    func show<Value: Encodable>(_ value: Value, _ describe: (Value) throws -> String) throws -> ExitStatus {
        try has("json") ? Terminal.print(json: value) : Terminal.print(describe(value))
        return .success
    }
}

extension Settings {
    fileprivate var adminURL: String { "\(usesTLSPrivately ? "https" : "http")://\(privateListen.reachable)" }
}

extension ListenAddress {
    /// The address at which a program on this machine can reach this listener.
    var reachable: ListenAddress {
        guard isWildcard else { return self }
        return ListenAddress(host: host.contains(":") ? "::1" : "127.0.0.1", port: port)
    }
}
