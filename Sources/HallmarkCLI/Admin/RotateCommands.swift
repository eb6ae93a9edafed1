import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkWire

extension Command {
    static let rotate = Command(
        group: "rotate", summary: "Replace the token-signing key or the master secret, with no failed request.",
        of: [signingKey, masterSecret])

    private static let signingKey = Command(
        name: "signing-key", summary: "Publish a new signing key, which takes over after signing_key_lead.",
        options: [Option("leaked", help: "Take over at once, and refuse every token so far. Apps renew by themselves.")]
            + Option.ofAdmin,
        notes: "The new key is the HSM's key that signing.key names. Without that setting, it is made in the database."
    ) { arguments in
        let reply = try await arguments.adminClient().call(
            "POST", "/v1/admin/rotate/signing-key", query: ["leaked": String(arguments.has("leaked"))],
            as: [String: [SigningKeySummary]].self)
        return try arguments.show(reply) { reply in
            var table = Table(["KEY", "SIGNS FROM"])
            for key in reply["keys"] ?? [] { table.add([key.id, key.signsFrom.rfc3339]) }
            return table.text
        }
    }

    private static let masterSecret = Command(
        name: "master-secret", summary: "Switch to the new master secret that every replica has been given.",
        options: Option.ofAdmin,
        notes: """
            1. Restart each replica with the new secret in \(Settings.newSecretVariable) or new_secret_file, beside the old.
            2. Run this. It refuses while a running replica lacks the new secret.
            3. A day later, when the old secret's challenges have expired, restart each with the new secret in place of the old.
            """
    ) { arguments in
        let reply = try await arguments.adminClient().call(
            "POST", "/v1/admin/rotate/master-secret", as: [String: [SigningKeySummary]].self)
        return try arguments.show(reply) { _ in
            "The database's keys are now encrypted with the new secret. In a day, make it the only one. Older backups still need the old."
        }
    }
}
