import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkWire

/// The commands that search the instances.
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
}

extension Option {
    static let reason = Option("reason", "TEXT", help: "Why, for the audit trail.")

    static let ofSearch = [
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
    var searchQuery: [String: String?] {
        Dictionary(
            uniqueKeysWithValues: Option.ofSearch.map {
                ($0.name.replacingOccurrences(of: "-", with: "_"), self[$0.name])
            })
    }
}
