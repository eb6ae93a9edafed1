import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkWire

extension Command {
    static let accounts = Command(
        group: "accounts", summary: "Look up, ban and erase accounts.",
        of: [showAccount, banAccount, unbanAccount, eraseAccount])

    private static let showAccount = Command(
        name: "show", summary: "Say whether an account is banned, and when it was last erased.", operand: "ACCOUNT",
        options: Option.ofAdmin
    ) { arguments in
        let account = try await arguments.adminClient().call(
            "GET", "/v1/admin/accounts", query: ["account": arguments.requiredOperand("the account")],
            as: AccountSummary.self)
        return try arguments.show(account) {
            Terminal.table([
                (
                    "instances",
                    $0.instances < Account.countLimit
                        ? $0.instances.grouped : "over \((Account.countLimit - 1).grouped)"
                ),
                ("banned", $0.bannedAt?.rfc3339 ?? "no"), ("last erased", $0.erasedAt?.rfc3339 ?? "never"),
            ])
        }
    }

    private static let banAccount = accountCommand(
        "ban", "Revoke an account's instances, and each one that names it later."
    ) {
        "The account is banned. That revoked \($0.counted("instance"))."
            + ($0 == 0 ? " If you expected some, check the name, and that your backend links instances to it." : "")
    }

    private static let unbanAccount = accountCommand("unban", "Lift a ban, and undo the revocations that it made.") {
        "The account is not banned now. That restored \($0.counted("instance"))."
    }

    private static let eraseAccount = accountCommand(
        "erase", "Delete an account's instances and their activity, for good. A ban stays."
    ) {
        $0 == 0
            ? "No instance is linked to that account. If you expected one, check the spelling."
            : "The account is erased. That deleted \($0.counted("instance"))."
    }

    private static func accountCommand(_ name: String, _ summary: String, describe: @escaping @Sendable (Int) -> String)
        -> Command
    {
        let instance = Option(
            "instance", "INSTANCE",
            help: "In place of ACCOUNT, the account that a backend vouched for on this instance.")
        return Command(
            name: name, summary: summary, operand: "[ACCOUNT]", options: [instance, .reason] + Option.ofAdmin
        ) { arguments in
            guard (arguments.operand == nil) == arguments.has("instance") else {
                throw UsageError("Name the account, or give --instance.")
            }
            if name == "erase", Terminal.isInteractive, !Terminal.confirm("Erasing cannot be undone. Go ahead?") {
                return .failure
            }
            let request = try AccountRequest(
                account: arguments.operand, instance: arguments["instance"].map(Arguments.instanceName),
                reason: arguments["reason"])
            let account = try await arguments.adminClient().call(
                "POST", "/v1/admin/accounts/\(name)", body: JSON.encode(request), as: AccountSummary.self)
            return try arguments.show(account) { describe($0.changed ?? 0) }
        }
    }
}
