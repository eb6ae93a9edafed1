import Foundation
import HallmarkCore
import HallmarkWire

/// Answers "why is this user refused?", with the answer first.
struct InstanceReport {
    let instance: InstanceSummary

    private static let sources: [InstanceSummary.AccountSource: String] = [
        .app: " (only the app's claim)", .backend: " (a backend vouched for it)",
    ]

    var text: String {
        [verdict, latestRefusal, findings, facts, androidFacts].compactMap { $0 }.joined(separator: "\n\n")
    }

    private var verdict: String {
        guard let denial = instance.denial else {
            let flags = instance.findings.map(\.name).joined(separator: ", ")
            return "\(Terminal.tick) " + Terminal.bold("Policy accepts this instance")
                + (flags.isEmpty ? "." : ", flagged with \(flags).")
        }
        return "\(Terminal.cross) " + Terminal.bold("This instance is refused, with \(denial.code.rawValue.printable).")
            + "\n  \(denial.detail.printable)" + advice(for: denial.code)
    }

    private var latestRefusal: String? {
        guard let refusal = instance.lastRefusal else {
            guard instance.denial == nil else { return nil }
            return
                "No refusal is on record. One whose signature did not verify is only in the service's log, under the\n"
                + "key_hash \(instance.keyHash). If the app sent no evidence, only its own diagnostic report says why."
        }
        let since = instance.grantedAt.flatMap { $0 > refusal.time ? " It has got a token since." : nil } ?? ""
        let heading =
            "Its latest refusal was \(refusal.code.rawValue), at \(refusal.place), on \(refusal.time.rfc3339).\(since)"
        guard refusal.code != instance.denial?.code else { return heading.printable }
        return "\(heading.printable)\n  \(refusal.detail.printable)" + advice(for: refusal.code)
    }

    private var findings: String? {
        var table = Table(["FINDING", "OUTCOME", "RULE", "CAUSE"])
        for finding in instance.findings {
            table.add([finding.name, finding.outcome.rawValue, finding.rule, finding.detail])
        }
        return instance.findings.isEmpty ? nil : table.text
    }

    private var facts: String {
        let device = instance.device
        let isAndroid = instance.android != nil
        let source = isAndroid ? " (the app's word)" : ""
        let rows: [(String, String?)] = [
            ("instance", instance.id), ("platform", instance.platform?.name), ("app", instance.appID),
            ("kind", instance.kind?.rawValue),
            ("account", instance.account.map { $0 + (instance.accountSource.flatMap { Self.sources[$0] } ?? "") }),
            ("requests this hour", instance.requestsThisHour.map(String.init)),
            ("networks this hour", instance.networksThisHour.map(String.init)),
            ("model", device.map { $0.model + source }),
            ("OS", device.map { [$0.os, $0.osVersion, $0.osBuild].compactMap { $0 }.joined(separator: " ") + source }),
            ("OS when attested", isAndroid ? nil : instance.certifiedOSVersion),
            ("app version", device?.appVersion.map { $0 + source }),
            ("auth key", isAndroid ? nil : instance.hasAuthKey.map { $0 ? "yes" : "no" }),
            ("risk metric", instance.riskMetric.map(String.init)),
            ("counter", isAndroid ? nil : String(instance.counter)), ("enrolled", instance.enrolledAt?.rfc3339),
            ("last assertion", instance.lastSeenAt?.rfc3339), ("last token", instance.grantedAt?.rfc3339),
            ("revoked", instance.revokedAt?.rfc3339), ("deleted", instance.deletedAt?.rfc3339),
        ]
        return table(rows)
    }

    private var androidFacts: String? {
        guard let android = instance.android else { return nil }
        let rows: [(String, String?)] = [
            ("boot", "\(android.bootState), \(android.isLocked ? "locked" : "unlocked")"),
            ("boot key", android.bootKey),
            ("security level", android.securityLevel), ("provisioning", android.provisioning),
            ("brand", android.brand), ("model", android.model), ("OS version", android.osVersion),
            ("patch level", android.osPatchLevel ?? "unknown"), ("vendor patch level", android.vendorPatchLevel),
            ("boot patch level", android.bootPatchLevel), ("version code", String(android.versionCode)),
            ("signer", android.signer), ("Play Integrity", android.playIntegrity.map(Self.describe)),
        ]
        return Terminal.bold("Certified on \(android.certifiedAt.rfc3339)") + "\n" + table(rows)
    }

    private static func describe(_ result: PlayIntegrityResult) -> String {
        let verdicts =
            result.deviceRecognition + [result.appRecognition, result.licensing, result.playProtect].compactMap { $0 }
        let words = [result.status.rawValue] + verdicts + (result.isTestingResponse ? ["set for a tester"] : [])
        return words.joined(separator: ", ")
    }

    private func table(_ rows: [(String, String?)]) -> String {
        Terminal.table(rows.compactMap { name, value in value.map { (name, $0.printable) } })
    }

    private func advice(for code: ErrorCode) -> String {
        let advice: String? =
            switch code {
            case .revoked: "`hallmark instances timeline \(instance.keyHash)` says who revoked it, and why."
            case .updateRequired:
                instance.android == nil
                    ? "Once updated, the app is accepted at its next renewal."
                    : "Once updated, the app is accepted at its next renewal that brings a new chain."
            case .deviceBlocked, .riskDenied:
                "To accept such phones, set that finding's outcome to flag in the policy."
            case .accountMismatch:
                "If the phone has changed hands, run `hallmark instances unlink \(instance.keyHash)`."
            case .methodNotAccepted: "To allow that kind, add it to the guard's accept setting."
            default: nil
            }
        return advice.map { "\n  \($0)" } ?? ""
    }
}
