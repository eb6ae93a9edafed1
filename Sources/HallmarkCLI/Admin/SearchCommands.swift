import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkWire

/// The commands that search the instances, and that act on all that a search finds.
extension Command {
    static let listInstances = Command(
        name: "list", summary: "Search the instances, in the order of their IDs.",
        options: Option.ofSearch + Option.ofListing + Option.ofAdmin,
        notes: """
            Example:
              hallmark instances list --network 203.0.113.7 --enrolled-after 2026-10-12 --format csv > found.csv
            """
    ) { try await list("instances", matching: $0.searchQuery, $0) }

    static let listFlagged = Command(
        name: "flagged", summary: "List the instances that are flagged or denied now, worst first.",
        options: Option.ofListing + Option.ofAdmin
    ) { try await list("flagged", matching: [:], $0) }

    static let revokeMatching = bulkCommand("revoke", "Revoke the instances that a search finds, after a preview.")

    static let unrevokeMatching = bulkCommand(
        "unrevoke", "Undo the revocation of the instances that a search finds, after a preview.")

    private static let bulkLimit = 10_000
    private static let previewRows = 20

    private static func list(_ route: String, matching query: [String: String?], _ arguments: Arguments) async throws
        -> ExitStatus
    {
        let format = try arguments.parsed("format", as: "csv or jsonl") { InstanceExport(rawValue: $0.lowercased()) }
        guard format == nil || !arguments.has("json") else { throw UsageError("Give only one of --format and --json.") }
        let limit = try arguments.parsed("limit", as: "a whole number above 0") {
            Int($0).flatMap { $0 > 0 ? $0 : nil }
        }
        var pages = try InstancePages(
            client: arguments.adminClient(), route: route, query: query, next: arguments["after"])
        guard let format else {
            return try arguments.show(await pages.read(atMost: limit ?? 50)) { page in
                page.instances.isEmpty
                    ? "No instance matches."
                    : page.instances.table + (page.next.map { "\nFor more, add --after \($0)" } ?? "")
            }
        }
        var remaining = limit ?? .max
        var isFirstPage = true
        repeat {
            let instances = try await pages.read(atMost: min(remaining, AdminSession.pageLimit)).instances
            let text = try format.text(of: instances, isFirstPage: isFirstPage)
            if !text.isEmpty { Terminal.print(String(decoding: text.utf8.dropLast(), as: UTF8.self)) }
            remaining -= instances.count
            isFirstPage = false
        } while pages.next != nil && remaining > 0 && Terminal.lostOutputCause == nil
        return .success
    }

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

/// The service may end a page early, so this asks again until it has enough or the search has ended.
private struct InstancePages {
    let client: ServiceClient
    let route: String
    let query: [String: String?]
    var next: String?

    mutating func read(atMost limit: Int) async throws -> InstancePage {
        var instances: [InstanceSummary] = []
        repeat {
            let paging = ["after": next, "limit": String(min(limit - instances.count, AdminSession.pageLimit))]
            let page = try await client.call(
                "GET", "/v1/admin/\(route)", query: query.merging(paging) { $1 }, as: InstancePage.self)
            instances += page.instances
            next = page.next
        } while next != nil && instances.count < limit
        return InstancePage(instances: instances, next: next)
    }
}

extension Option {
    static let reason = Option("reason", "TEXT", help: "Why, for the audit trail.")

    fileprivate static let ofSearch = [
        Option("account", "ID", help: "Only those linked to this account."),
        Option(
            "network", "ADDRESS",
            help: "Only those with an accepted request from this address's network: its IPv4 /24 or IPv6 /48."),
        Option("status", "STATUS", help: "allowed, flagged, denied or revoked."),
        Option("finding", "NAME", help: "Such as many_networks or signal:debugger."),
        Option("platform", "NAME", help: "apple or android."),
        Option("model", "MODEL", help: "Reported or certified, such as iPhone17,1."),
        Option("os-version", "VERSION", help: "Reported or certified. 18 also matches 18.1."),
        Option("app-version", "VERSION", help: "As the app reports it. 3 also matches 3.1."),
        Option("enrolled-after", "TIME", help: "A date or a time in UTC, such as 2026-10-12T06:00:00Z."),
        Option("enrolled-before", "TIME", help: "The same."),
        Option("seen-after", "TIME", help: "The same, for its last renewal or assertion."),
        Option("seen-before", "TIME", help: "The same."),
        Option("revoked-after", "TIME", help: "The same, for its revocation."),
        Option("revoked-before", "TIME", help: "The same."),
    ]

    fileprivate static let ofListing = [
        .limit, Option("after", "ID", help: "Go on from an earlier page."),
        Option("format", "FORMAT", help: "Export every match, as csv or jsonl."),
    ]
}

extension Arguments {
    fileprivate var searchQuery: [String: String?] {
        Dictionary(
            uniqueKeysWithValues: Option.ofSearch.map {
                ($0.name.replacingOccurrences(of: "-", with: "_"), self[$0.name])
            })
    }
}

extension [InstanceSummary] {
    var table: String {
        var table = Table([
            "KEY HASH", "STATUS", "PLATFORM", "MODEL", "OS", "APP VERSION", "LAST SEEN", "ACCOUNT", "NAMED BY",
            "FINDINGS",
        ])
        for item in self {
            table.add([
                item.keyHash, item.status.rawValue, item.platform?.name, item.android?.model ?? item.device?.model,
                item.android?.osVersion ?? item.device?.osVersion, item.device?.appVersion, item.lastSeenAt?.rfc3339,
                item.account, item.accountSource?.rawValue,
                item.findings.isEmpty ? nil : item.findings.map(\.name).joined(separator: ","),
            ])
        }
        return table.text
    }
}
