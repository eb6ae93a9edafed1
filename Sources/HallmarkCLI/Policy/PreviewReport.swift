import Foundation
import HallmarkCore
import HallmarkWire

/// Formats a preview: how many instances the policy would lock out, why, and which ones.
struct PreviewReport {
    let preview: Preview
    let rowLimit: Int

    var text: String {
        let tables = [
            table("FINDING", preview.byFinding), table("MODEL", preview.byModel), table("OS", preview.byOS),
            table("PATCH LEVEL", preview.byPatchLevel ?? []), table("APP VERSION", preview.byAppVersion),
        ]
        return (preview.devices == 0 ? [headline, notes] : [headline, totals] + tables + [limits, notes])
            .filter { !$0.isEmpty }.joined(separator: "\n\n")
    }

    /// Without Android there is one platform, and every fact is the app's word, so neither needs a column.
    private var hasAndroid: Bool { preview.byPlatform?.contains { $0.platform == .android } ?? false }

    private var noDevices: String {
        "The policy is valid. No instance has been seen in the last \(preview.activeDays.counted("day")), so there is nothing to count."
    }

    var headline: String {
        let modeChanges = preview.modeChanges.filter { preview.degreeChanges?[$0.key] == nil }
        let warnings = modeChanges.sorted { $0.key < $1.key }.map { name, mode in
            mode == "observe"
                ? "The guard \(name) would only observe, and let refusals through."
                : Terminal.bold("The guard \(name) would start to enforce.")
                    + " Requests with no evidence or bad evidence are\nnot counted below, and would be refused: look for its log lines with \"mode\":\"observe\"."
        }
        return (warnings + degreeChanges + [preview.devices == 0 ? noDevices : effect]).joined(separator: "\n")
    }

    private var degreeChanges: [String] {
        (preview.degreeChanges ?? [:]).sorted { $0.key < $1.key }.map { name, rule -> String in
            let codes = rule.codes?.map(\.rawValue).joined(separator: ", ") ?? "every refusal"
            let change = Terminal.bold("The guard \(name) would enforce \(codes) for \(rule.percent)% of clients.")
            guard preview.modeChanges[name] != nil else { return change }
            return change + "\nRequests with no evidence or bad evidence are not counted below. The console shows them."
        }
    }

    private var effect: String {
        let fleet = "\(preview.devices.counted("instance")) seen in the last \(preview.activeDays.counted("day"))"
        var lines: [String]
        if preview.newlyDenied == 0 {
            lines = [Terminal.bold("This policy would lock out none of the \(fleet) that are accepted today.")]
        } else {
            lines = [
                Terminal.bold(
                    "This policy would lock out \(preview.newlyDenied.grouped) more of the \(fleet) (\(share(preview.newlyDenied)))."
                ),
                "\(preview.toldToUpdate.grouped) of them would be told to update, which an old model may be unable to do. "
                    + "No update would help the other \((preview.newlyDenied - preview.toldToUpdate).grouped).",
            ]
        }
        if let platforms = preview.byPlatform, platforms.count > 1, preview.newlyDenied > 0 {
            let parts = platforms.map { "\($0.platform.name) \($0.newlyDenied.grouped) of \($0.devices.grouped)" }
            lines.append("By platform: \(parts.joined(separator: ", ")).")
        }
        if preview.newlyAllowed > 0 {
            lines.append("It would accept \(preview.newlyAllowed.grouped) that are denied today.")
        }
        if preview.deniedAfterGrace > 0 {
            lines.append(
                "When its grace dates pass, it would deny \(preview.deniedAfterGrace.grouped) more (\(share(preview.deniedAfterGrace))) as they are today."
            )
        }
        if preview.sampled < 1, preview.sampled > 0 {
            let factor = 1 / preview.sampled
            lines.append(
                "These counts are of a random sample. Multiply them by \(String(format: "%.1f", factor)) for the whole fleet: "
                    + "about \(Int(Double(preview.newlyDenied) * factor).grouped) of \(Int(Double(preview.devices) * factor).grouped)."
            )
        }
        return lines.joined(separator: "\n")
    }

    private var totals: String {
        var table = Table(["", "NOW (VERSION \(preview.policyVersion))", "PROPOSED", "CHANGE"], numericFrom: 1)
        func add(_ name: String, _ before: Int, _ after: Int) {
            let sign = after > before ? "+" : "-"
            let change = after == before ? "0" : sign + abs(after - before).grouped
            table.add([name, before.grouped, after.grouped, change])
        }
        let platforms = preview.byPlatform ?? []
        for (name, count) in [("allowed", \Preview.Counts.allowed), ("flagged", \.flagged), ("denied", \.denied)] {
            add(name, preview.current[keyPath: count], preview.proposed[keyPath: count])
            for part in platforms where platforms.count > 1 {
                add("  \(part.platform.name)", part.current[keyPath: count], part.proposed[keyPath: count])
            }
        }
        return table.text
    }

    private func table(_ title: String, _ groups: [Preview.Group]) -> String {
        guard !groups.isEmpty else { return "" }
        let hasSources = hasAndroid && groups.contains { $0.isCertified != nil }
        let headings = [title] + (hasAndroid ? ["PLATFORM"] : []) + (hasSources ? ["SOURCE"] : [])
        var table = Table(headings + ["INSTANCES", "FLAGGED", "DENIED", "NEWLY DENIED"], numericFrom: headings.count)
        for group in groups.prefix(rowLimit) {
            let rule = group.rule.flatMap { $0 == group.name ? nil : " (\($0))" } ?? ""
            let source = group.isCertified.map { $0 ? "certified" : "app's word" }
            let labels = [group.name + rule, group.platform?.name, source].prefix(headings.count)
            let counts: [String?] = [group.devices, group.flagged, group.denied, group.newlyDenied].map(\.grouped)
            table.add(Array(labels) + counts)
        }
        return table.text
            + (groups.count > rowLimit
                ? "\n" + Terminal.faint("and \(groups.count - rowLimit) more, which --all shows") : "")
    }

    private var limits: String {
        guard let limits = preview.limits, limits.instances > 0 else { return "" }
        guard !limits.hits.isEmpty else {
            return "Going by the stored activity, no threshold of use, quota or minimum age would have hit anyone."
        }
        var table = Table(["LIMIT", "WOULD HAVE HIT", "SUCH AS"])
        for hit in limits.hits {
            let upTo = hit.atMost > hit.instances ? " to \(hit.atMost.grouped)" : ""
            table.add([
                hit.rule, "\(hit.instances.grouped)\(upTo) of \(limits.instances.grouped)",
                hit.examples.joined(separator: " "),
            ])
        }
        let basis =
            limits.sampled < 1
            ? "a random \(String(format: "%.1f", 100 * limits.sampled))% of the instances" : "every instance"
        return table.text + "\nThese are estimates, from the stored hourly activity of \(basis)."
    }

    private var notes: String {
        var lines = preview.idlePatterns.map {
            "No instance has a model that matches \($0.quoted). Check its spelling."
        }
        if preview.unreported > 0 {
            lines.append(
                "Rules about models and versions do not apply to \(preview.unreported.counted("instance")) that only a backend's own protocol uses."
            )
        }
        if !preview.examples.isEmpty {
            lines.append(
                "Some of the newly denied, for `hallmark instances show`: \(preview.examples.joined(separator: " "))")
        }
        if let warning = preview.warning { lines.append(warning) }
        if let lockOut = preview.lockOut { lines.append("\(Terminal.cross) \(lockOut)") }
        return lines.joined(separator: "\n")
    }

    private func share(_ count: Int) -> String {
        let percent = 100 * Double(count) / Double(preview.devices)
        return percent < 0.1 ? "under 0.1%" : String(format: "%.1f%%", percent)
    }
}
