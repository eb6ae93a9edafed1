import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkWire

/// The commands that show one instance's past.
extension Command {
    static let showTimeline = Command(
        name: "timeline", summary: "List an instance's grants, findings and admin changes, newest first.",
        operand: "INSTANCE",
        options: [.limit, Option("before", "TIME", help: "Go on from an earlier page.")] + Option.ofAdmin
    ) { arguments in
        let page = try await arguments.adminClient().call(
            "GET", "/v1/admin/instances/\(arguments.instanceName())/timeline",
            query: ["limit": arguments["limit"], "before": arguments["before"]], as: TimelinePage.self)
        return try arguments.show(page) { page in
            var table = Table(["TIME", "EVENT", "ADDRESS", "BY", "DETAIL"])
            for entry in page.entries {
                table.add([entry.time.rfc3339, entry.event, entry.address, entry.actor, entry.detail])
            }
            return page.entries.isEmpty
                ? "Nothing is on record."
                : table.text + (page.next.map { "\nFor more, add --before \($0.rfc3339)" } ?? "")
        }
    }

    static let showActivity = Command(
        name: "activity", summary: "Show an instance's requests by hour, its networks, and related instances.",
        operand: "INSTANCE",
        options: [Option("days", "N", help: "How far back to look (default: 30).")] + Option.ofAdmin
    ) { arguments in
        let activity = try await arguments.adminClient().call(
            "GET", "/v1/admin/instances/\(arguments.instanceName())/activity", query: ["days": arguments["days"]],
            as: InstanceActivity.self)
        return try arguments.show(activity) { activity in
            let related = [
                ("Other instances of its account", activity.sameAccount),
                ("Other instances on its networks", activity.sameNetwork),
            ]
            .filter { !$1.isEmpty }.map { "\($0):\n\($1.table)" }
            return ([hours(of: activity), networks(of: activity)].compactMap { $0 } + related).joined(separator: "\n\n")
        }
    }

    private static func hours(of activity: InstanceActivity) -> String {
        guard let most = activity.hours.map(\.requests).max() else {
            return activity.days == 0
                ? "The service stores no activity, because activity_days is 0."
                : "It has made no request in \(activity.days.counted("day"))."
        }
        var table = Table(["HOUR", "GUARD", "OUTCOME", "REQUESTS"])
        for total in activity.hours {
            let bar = String(repeating: "█", count: max(1, 30 * total.requests / max(most, 1)))
            table.add([total.hour.rfc3339, total.guardName, total.outcome, "\(bar) \(total.requests.grouped)"])
        }
        return table.text
    }

    private static func networks(of activity: InstanceActivity) -> String? {
        var table = Table(
            ["NETWORK", "FIRST HOUR", "LAST HOUR", "REQUESTS", "REFUSED", "OTHER INSTANCES"], numericFrom: 3)
        for item in activity.networks {
            let others = "\(item.otherInstances)\(item.otherInstances < InstanceHistory.listLimit ? "" : "+")"
            table.add([
                item.network, item.firstHour.rfc3339, item.lastHour.rfc3339, item.requests.grouped,
                item.refused.grouped, others,
            ])
        }
        return activity.networks.isEmpty ? nil : table.text
    }
}
