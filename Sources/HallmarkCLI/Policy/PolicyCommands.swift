import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkWire

extension Command {
    static let policy = Command(
        group: "policy", summary: "Decide which phones to trust, while the service runs.",
        of: [
            showPolicy, checkPolicy, previewPolicy, applyPolicy, blockClass, policyHistory, rollBackPolicy,
            starterPolicy,
        ],
        notes: """
            A FILE is JSON5, or - for standard input. docs/reference/policy.md lists its fields.
            All but check and starter call the service's private listener, with the key in \(AdminKey.variable).
            """)

    static let force = Option("force", help: "Accept the policy without asking, even if it would lock users out.")

    private static let showPolicy = Command(
        name: "show", summary: "Print the policy in force, as it was written.",
        options: [Option("version", "N", help: "Print this version instead.")] + Option.ofAdmin
    ) { arguments in
        let version = try arguments.wholeNumber("version").map(String.init) ?? "current"
        let text = try await arguments.adminClient().call(
            "GET", "/v1/admin/policy/versions/\(version)", as: PolicyText.self)
        return try arguments.show(Policy.document(in: Data(text.source.utf8))) { _ in
            Terminal.log(text.version == 0 ? "Version 0: the defaults." : "Version \(text.version):")
            // A comment in the policy could hold terminal control characters.
            return text.source.trimmed.split(omittingEmptySubsequences: false, whereSeparator: \.isNewline).map {
                line in
                line.split(separator: "\t", omittingEmptySubsequences: false).map(\.printable).joined(separator: "\t")
            }.joined(separator: "\n")
        }
    }

    private static let checkPolicy = Command(
        name: "check", summary: "Check a policy file, with no service.", operand: "FILE",
        options: [.config, .json, force],
        notes: "With the service's settings, it also checks the names of guards and apps, and for a lock-out."
    ) { arguments in
        let source = try arguments.policySource()
        let settings = try arguments.settings(needsApps: false)
        let hasSettings = !settings.rules.appIDs.isEmpty
        do {
            let policy = try Policy(parsing: source)
            if hasSettings {
                try policy.requireKnownNames(in: settings.rules.policyScope)
                if let lockOut = policy.lockOut(in: settings.rules.policyScope), !arguments.has("force") {
                    throw Problem(.wouldLockOut, lockOut)
                }
            }
        } catch let problem as Problem where arguments.has("json") {
            try Terminal.print(
                json: [
                    "valid": .bool(false), "code": .string(problem.code.rawValue), "detail": .string(problem.detail),
                ] as [String: JSONValue])
            return .failure
        }
        return try arguments.show(["valid": true]) { _ in
            "\(Terminal.tick) The policy is valid."
                + (hasSettings ? "" : " Give --config to check its guards and apps too.")
        }
    }

    private static let previewPolicy = Command(
        name: "preview", summary: "Say what a policy would do to today's instances, without applying it.",
        operand: "FILE",
        options: [
            Option("days", "N", help: "Count the instances seen in this many days (default: 30)."),
            Option("all", help: "Show every row, not only the hardest hit."),
        ] + Option.ofAdmin
    ) { try await preview($0.policySource(), $0) }

    private static let applyPolicy = Command(
        name: "apply", summary: "Replace the policy. A wrong one is refused whole.", operand: "FILE",
        options: [
            Option("note", "TEXT", help: "Why, for the history."),
            Option("if-version", "N", help: "Only if this is the version in force."), force,
        ] + Option.ofAdmin
    ) { arguments in
        try await apply(
            arguments.policySource(), replacing: arguments.wholeNumber("if-version").map(Int.init),
            note: arguments["note"], arguments)
    }

    private static let policyHistory = Command(
        name: "history", summary: "List the policy's versions, newest first.",
        options: [.limit, Option("before", "N", help: "Start below this version.")] + Option.ofAdmin
    ) { arguments in
        let reply = try await arguments.adminClient().call(
            "GET", "/v1/admin/policy/versions", query: ["limit": arguments["limit"], "before": arguments["before"]],
            as: [String: [PolicyRecord]].self)
        return try arguments.show(reply) { reply in
            var table = Table(["VERSION", "APPLIED", "KEY", "NOTE"])
            for record in reply["versions"] ?? [] {
                table.add([
                    String(record.version), record.time.rfc3339, record.actor, record.note.isEmpty ? nil : record.note,
                ])
            }
            return reply["versions"]?.isEmpty == false ? table.text : "No policy has been applied."
        }
    }

    private static let starterPolicy = Command(
        name: "starter", summary: "Print a policy with a few flaws that Apple has published, to start from."
    ) { _ in
        Terminal.print(StarterPolicy.text)
        return .success
    }

    static func preview(_ source: Data, _ arguments: Arguments) async throws -> ExitStatus {
        try arguments.show(await arguments.preview(of: source)) {
            PreviewReport(preview: $0, rowLimit: arguments.has("all") ? .max : 10).text
        }
    }

    static func apply(_ source: Data, replacing version: Int?, note: String?, _ arguments: Arguments) async throws
        -> ExitStatus
    {
        try await arguments.requireSafe(source)
        let before = try await arguments.newestPolicyRecord()
        let record = try await arguments.adminClient().call(
            "PUT", "/v1/admin/policy", query: ["force": String(arguments.has("force")), "note": note], body: source,
            headers: ["If-Match": version.map { "\"\($0)\"" }], as: PolicyRecord.self)
        return try arguments.show(record) { record in
            record == before
                ? record.unchangedReport
                : "Version \(record.version) is in force. `hallmark policy rollback` undoes it."
        }
    }
}

extension PolicyRecord {
    var unchangedReport: String { "Version \(version) is in force, and has this text already. Nothing was changed." }
}
