import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkWire

extension Command {
    private static let auditFilters = [
        Option("subject", "TEXT", help: "Only the entries about this, such as an instance's key hash."),
        Option("account", "ID", help: "Only those about this account or its instances."),
        Option("key", "NAME", help: "Only those that this key made, by its name or ID."),
        Option("action", "ACTION", help: "Such as 'revoke instance'."),
        Option("since", "TIME", help: "A date or a time in UTC, such as 2026-10-12T06:00:00Z."),
        Option("until", "TIME", help: "The same."),
        .limit, Option("before", "N", help: "Start below this entry's number."),
    ]

    static let audit = Command(
        name: "audit", summary: "List admin changes, newest first, with the key that made each.",
        options: auditFilters + Option.ofAdmin, notes: adminNote
    ) { arguments in
        let query = Dictionary(uniqueKeysWithValues: auditFilters.map { ($0.name, arguments[$0.name]) })
        let reply = try await arguments.adminClient().call(
            "GET", "/v1/admin/audit", query: query, as: [String: [AuditEntry]].self)
        return try arguments.show(reply) { reply in
            var table = Table(["#", "TIME", "KEY", "ACTION", "SUBJECT", "REASON"])
            for entry in reply["entries"] ?? [] {
                table.add([
                    String(entry.number), entry.time.rfc3339, entry.actor, entry.action, entry.subject, entry.reason,
                ])
            }
            return reply["entries"]?.isEmpty == false ? table.text : "No such change has been made."
        }
    }
}
