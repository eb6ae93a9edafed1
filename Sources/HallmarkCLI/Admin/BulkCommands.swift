import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkWire

/// The commands that act on all the instances that a search finds.
extension Command {
    static let revokeMatching = bulkCommand("revoke", "Revoke the instances that a search finds, after a preview.")

    static let unrevokeMatching = bulkCommand(
        "unrevoke", "Undo the revocation of the instances that a search finds, after a preview.")

    private static let bulkLimit = 10_000
    private static let previewRows = 20

    private static func bulkCommand(_ action: String, _ summary: String) -> Command {
        Command(
            name: "\(action)-matching", summary: summary,
            options: Option.ofSearch + [.reason, Option("yes", help: "Go ahead without asking.")] + Option.ofAdmin,
            notes: "Without --yes it asks on a terminal, and elsewhere only shows the preview."
        ) { arguments in
            guard arguments.searchQuery.contains(where: { $0.value != nil }) else {
                throw UsageError("Give at least one filter, such as --finding or --network.")
            }
            guard action == "revoke" || !arguments.has("finding") else {
                throw UsageError(
                    "A revoked instance has no findings. Give --revoked-after and --revoked-before, with the times "
                        + "that `hallmark audit` shows.")
            }
            guard let reason = arguments["reason"] else { throw UsageError("Give a --reason, for the audit trail.") }
            let client = try arguments.adminClient()
            var pages = InstancePages(client: client, route: "instances", query: arguments.searchQuery)
            let page = try await pages.read(atMost: bulkLimit)
            guard page.next == nil else {
                throw UsageError("Over \(bulkLimit.grouped) instances match. Narrow the search.")
            }
            let targets = page.instances.filter { ($0.status == .revoked) == (action == "unrevoke") }
            guard targets.isEmpty || isConfirmed(action, of: targets, arguments) else { return .failure }
            var total = BulkResult(changed: [])
            for start in stride(from: 0, to: targets.count, by: AdminSession.pageLimit) {
                let request = BulkRequest(
                    instanceIDs: targets[start...].prefix(AdminSession.pageLimit).map(\.id), reason: reason)
                let result = try await client.call(
                    "POST", "/v1/admin/bulk/\(action)", body: JSON.encode(request), as: BulkResult.self)
                total.changed += result.changed
                total.banned += result.banned
            }
            return try arguments.show(total) {
                let left = "\nLeft revoked because of an account's ban: \($0.banned.count.counted("instance"))."
                return "\(action.capitalized)d \($0.changed.count.counted("instance"))."
                    + ($0.banned.isEmpty ? "" : left)
            }
        }
    }

    private static func isConfirmed(_ action: String, of targets: [InstanceSummary], _ arguments: Arguments) -> Bool {
        let more = targets.count > previewRows ? "\nand \((targets.count - previewRows).grouped) more" : ""
        let accounts = Set(targets.compactMap(\.account)).count
        Terminal.log(Array(targets.prefix(previewRows)).table + more)
        Terminal.log("This would \(action) \(targets.count.counted("instance")), of \(accounts.counted("account")).")
        if arguments.has("yes") || Terminal.isInteractive && Terminal.confirm("Go ahead?") { return true }
        Terminal.complain("Nothing was changed. To go ahead, add --yes.")
        return false
    }
}
