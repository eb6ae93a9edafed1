import Foundation
import HallmarkWire

/// Collects findings under the rules that all platforms share. Each platform's own rules are in an extension.
struct PolicyEvaluator {
    let section: Policy.Section
    let now: Date
    var honoursGrace = true
    var judgesCertifiedOS: Bool
    private var findings: [(kind: Finding.Kind, finding: Finding)] = []

    init(section: Policy.Section, now: Date) {
        self.section = section
        self.now = now
        judgesCertifiedOS = section.requiresCertifiedOS
    }

    var result: PolicyResult {
        guard !findings.isEmpty else { return PolicyResult(findings: []) }
        return PolicyResult(
            findings: Finding.Kind.allCases.flatMap { kind in findings.filter { $0.kind == kind }.map(\.finding) })
    }

    mutating func checkAppVersion(of device: Device) {
        guard let minimum = section.minimumAppVersion, Version(reported: device.appVersion ?? "") < minimum else {
            return
        }
        let reported = device.appVersion?.quoted ?? "not reported"
        add(
            .updateRequired, rule: "minimum_app_version",
            "The app's version is \(reported). Update it to \(minimum) or later.")
    }

    /// Adds a finding for the class that takes precedence, if the phone is in any. `basis` ends its detail.
    mutating func checkClasses(
        _ indexes: [ClassIndex], model: String, system: String?, version: Version, basis: @autoclosure () -> String = ""
    ) {
        var first: VulnerableClass?
        for index in indexes {
            guard let match = index.match(model: model, system: system, version: version) else { continue }
            if first.map({ match.outranks($0, at: version) }) ?? true { first = match }
        }
        guard let found = first else { return }
        let fix = found.nearestFix(above: version)
        let update = found.patch.map { "patch level \($0)" } ?? fix?.description
        let isInGrace = honoursGrace && now < found.graceUntil
        add(
            fix == nil ? .vulnerableClass : .updateRequired, rule: found.id, atMost: isInGrace ? .flag : .deny,
            "\(found.id) affects this phone. "
                + (update.map { "Update its OS to \($0) or later." } ?? "There is no fix.")
                + (isInGrace ? " Its grace ends at \(found.graceUntil.rfc3339)." : "") + basis())
    }

    mutating func check(_ device: Device, against baseline: Baseline) {
        if !baseline.model.hasSameBytes(as: device.model) {
            add(
                .modelChanged,
                "The instance enrolled on \(baseline.model.quoted), and now reports \(device.model.quoted).")
        }
        if Version(reported: device.osVersion) < Version(reported: baseline.osVersion) {
            add(
                .osDowngrade,
                "The reported OS has gone back from \(baseline.osVersion.quoted) to \(device.osVersion.quoted).")
        }
    }

    mutating func checkRate(of activity: Activity) {
        let limits = section.thresholds
        let assertions = activity.assertions(at: now)
        if assertions > limits.assertionsPerHour {
            add(
                .assertionRate,
                "It has made \(assertions) assertions within an hour. The threshold is \(limits.assertionsPerHour).")
        }
    }

    mutating func checkUsage(of instance: Instance) {
        let limits = section.thresholds
        let requests = instance.state.usage.requests(at: now)
        if requests > limits.requestsPerHour {
            add(
                .requestRate,
                "Guards have accepted \(requests) of its requests within an hour. The threshold is \(limits.requestsPerHour)."
            )
        }
        let networks = instance.state.usage.networkCount(at: now)
        if networks > limits.networksPerHour {
            add(
                .manyNetworks,
                "Its requests came from \(networks) networks within an hour. The threshold is \(limits.networksPerHour)."
            )
        }
        if instance.accountInstances > limits.instancesPerAccount {
            add(
                .manyInstances,
                "Its account has \(instance.accountInstances) instances. The threshold is \(limits.instancesPerAccount)."
            )
        }
    }

    mutating func checkSignals(_ signals: [String]) {
        guard !signals.isEmpty else { return }
        for signal in Set(signals).sorted() {
            add(.signal, named: Finding.signalPrefix + signal, "The app reports the signal \(signal).")
        }
    }

    /// Adds a finding, unless the policy's `outcomes` ignore it.
    mutating func add(
        _ kind: Finding.Kind, named: String? = nil, rule: String? = nil, atLeast: PolicyOutcome = .ignore,
        atMost: PolicyOutcome = .deny, _ detail: @autoclosure () -> String
    ) {
        let name = named ?? kind.rawValue
        let chosen = section.outcomes[name] ?? (kind == .signal ? section.outcomes["\(Finding.signalPrefix)*"] : nil)
        let outcome = min(max(chosen ?? kind.defaultOutcome, atLeast), atMost)
        guard outcome != .ignore else { return }
        findings.append(
            (kind, Finding(name: name, outcome: outcome, code: kind.code, rule: rule ?? name, detail: detail())))
    }
}
