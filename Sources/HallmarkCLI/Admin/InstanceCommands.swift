import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkWire

extension Command {
    static let instances = Command(
        group: "instances", summary: "Search, revoke and import instances (installed copies of your app).",
        of: [
            listInstances, listFlagged, showInstance, showTimeline, showActivity, revokeInstance, unrevokeInstance,
            revokeMatching, unrevokeMatching, deleteInstance, unlinkInstance, importInstances,
        ],
        notes: """
            An INSTANCE is a key hash (as in logs and the SDK's diagnostic report), an instance ID, or Apple's key ID.
            All but import call the service's private listener, with the key in \(AdminKey.variable).
            """)

    private static let showInstance = instanceCommand("show", "Say whether an instance is refused, and why.", "GET") {
        InstanceReport(instance: $0).text
    }

    private static let revokeInstance = instanceCommand(
        "revoke", "Refuse an instance from now on. Its phone can still enrol a new one.", "POST", "/revoke",
        options: [.reason]
    ) { "\($0.keyHash) is revoked. A gateway that checks tokens by itself accepts its token until that expires." }

    private static let unrevokeInstance = instanceCommand(
        "unrevoke", "Undo a revocation. Earlier tokens stay refused.", "POST", "/unrevoke", options: [.reason]
    ) { "\($0.keyHash) is not revoked. The app is accepted again at its next renewal." }

    private static let deleteInstance = instanceCommand(
        "delete", "Forget an instance, apart from its counter and any revocation.", "DELETE"
    ) { "\($0.keyHash) is deleted\($0.revokedAt == nil ? "" : ", and stays revoked")." }

    private static let unlinkInstance = {
        var command = instanceCommand("unlink", "Unlink an instance from its account.", "POST", "/untie") {
            "\($0.keyHash) is linked to no account. Its next signed request that names one will link it."
        }
        command.formerName = "untie"
        return command
    }()

    private static func instanceCommand(
        _ name: String, _ summary: String, _ method: String, _ suffix: String = "", options: [Option] = [],
        describe: @escaping @Sendable (InstanceSummary) -> String
    ) -> Command {
        Command(name: name, summary: summary, operand: "INSTANCE", options: options + Option.ofAdmin) { arguments in
            let path = "/v1/admin/instances/\(try arguments.instanceName())\(suffix)"
            return try arguments.show(
                await arguments.adminClient().call(
                    method, path, query: ["reason": arguments["reason"]], as: InstanceSummary.self), describe)
        }
    }
}

extension Arguments {
    func instanceName() throws -> String {
        try Self.instanceName(in: requiredOperand("the instance, by its key hash, ID or key ID"))
    }

    static func instanceName(in given: String) throws -> String {
        let text = given.trimmed
        if let bytes = Data(hex: text), [8, 16].contains(bytes.count) { return bytes.hex }
        if let keyID = try? Data(anyBase64: text), keyID.count == 32 { return InstanceID(keyID: keyID).hex }
        throw UsageError("\(text.quoted) is not a key hash (16 hex digits), an instance ID (32) or a key ID in base64.")
    }
}
