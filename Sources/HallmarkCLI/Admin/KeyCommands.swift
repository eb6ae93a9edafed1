import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkWire

extension Command {
    static let keys = Command(
        group: "keys", summary: "Make, list and revoke API keys and debug secrets.",
        of: [createKey, listKeys, revokeKey])

    private static let createKey = Command(
        name: "create", summary: "Make a key, and print it. It is never shown again.", operand: "NAME",
        options: [
            Option(
                "role", "ROLE",
                help: "backend (the default), viewer, investigator, admin, or debug for the Simulator and CI."),
            Option("app", "APP_ID", help: "The app that a debug secret is for."),
            Option("days", "N", help: "How long a debug secret lasts (default: 90, at most 366)."),
        ] + Option.ofAdmin
    ) { arguments in
        let role = try arguments.parsed("role", as: "backend, viewer, investigator, admin or debug") {
            AccessKey.Role(rawValue: $0.lowercased())
        }
        var request = KeyRequest(
            name: try arguments.requiredOperand("the key, after whoever will hold it"), role: role ?? .backend)
        request.appID = arguments["app"]?.trimmed
        request.expiresIn = try arguments.wholeNumber("days").map { Int($0) * 86_400 }
        guard role != .debug || request.appID != nil else { throw UsageError("A debug secret needs --app.") }
        let key = try await arguments.adminClient().call(
            "POST", "/v1/admin/keys", body: JSON.encode(request), as: KeySummary.self)
        let status = try arguments.show(key) { key in
            Terminal.log(
                "Made the \(key.role.rawValue) key \(key.name.quoted), with the ID \(key.id). It is shown only once:")
            return key.secret ?? ""
        }
        guard Terminal.lostOutputCause != nil else { return status }
        _ = try await arguments.adminClient().call("DELETE", "/v1/admin/keys/\(key.id)", as: KeySummary.self)
        Terminal.complain("The key could not be shown, so it has been revoked.")
        return .failure
    }

    private static let listKeys = Command(
        name: "list", summary: "List the keys, without their secrets.", options: Option.ofAdmin
    ) {
        arguments in
        try arguments.show(["keys": await allKeys(arguments.adminClient())]) { reply in
            var table = Table(["ID", "NAME", "ROLE", "CREATED", "EXPIRES", "APP"])
            for key in reply["keys"] ?? [] {
                table.add([
                    key.id, key.name, key.role.rawValue, key.createdAt.rfc3339, key.expiresAt?.rfc3339, key.appID,
                ])
            }
            return reply["keys"]?.isEmpty == false
                ? table.text : "There are no keys. `hallmark keys create NAME` makes one."
        }
    }

    private static let revokeKey = Command(
        name: "revoke", summary: "Revoke a key. A debug secret's tokens stop passing guards too.",
        operand: "ID_OR_NAME",
        options: Option.ofAdmin
    ) { arguments in
        let name = try arguments.requiredOperand("the key, by its ID or name")
        let client = try arguments.adminClient()
        let matches = try await allKeys(client).filter { $0.id == name || $0.name == name }
        guard matches.count == 1 else {
            let fault = matches.isEmpty ? "No key is named" : "\(matches.count) keys are named"
            throw Problem(.notFound, "\(fault) \(name.quoted). Give an ID from `hallmark keys list`.")
        }
        let key = try await client.call("DELETE", "/v1/admin/keys/\(matches[0].id)", as: KeySummary.self)
        return try arguments.show(key) { "Revoked the \($0.role.rawValue) key \($0.name.quoted)." }
    }

    private static func allKeys(_ client: ServiceClient) async throws -> [KeySummary] {
        try await client.call("GET", "/v1/admin/keys", as: [String: [KeySummary]].self)["keys"] ?? []
    }
}
