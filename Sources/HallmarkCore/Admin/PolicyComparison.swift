import Foundation
import HallmarkCrypto
import HallmarkVerifier
import HallmarkWire

/// Compares the outcomes that two policies give each instance.
struct PolicyComparison {
    var preview: Preview
    let current: Policy
    let proposed: Policy
    let now: Date
    private let statusList: StatusList
    private var platforms: [Platform: Preview.PlatformTotals] = [:]
    private var findings = PreviewGroups()
    private var models = PreviewGroups()
    private var systems = PreviewGroups()
    private var patchLevels = PreviewGroups()
    private var appVersions = PreviewGroups()

    init(preview: Preview, config: ConfigSnapshot, proposed: Policy, now: Date) {
        self.preview = preview
        current = config.policy
        statusList = config.statusList
        self.proposed = proposed
        self.now = now
    }

    mutating func count(_ instance: Instance) {
        guard instance.revokedAt == nil else { return }
        guard statusList.listedSerial(in: instance.enrolment) == nil else { return }
        guard instance.activity.lastSeenAt >= now - Double(preview.activeDays) * 86_400 else { return }
        let before = Self.worst(of: found(by: current, in: instance))
        let after = found(by: proposed, in: instance)
        let outcome = Self.worst(of: after)
        let isNewlyDenied = outcome == .deny && before != .deny
        preview.devices += 1
        preview.current.count(before)
        preview.proposed.count(outcome)
        if before == .deny, outcome != .deny { preview.newlyAllowed += 1 }
        if isNewlyDenied {
            preview.newlyDenied += 1
            if after.allSatisfy({ $0.outcome != .deny || $0.code == .updateRequired }) { preview.toldToUpdate += 1 }
            if preview.examples.count < 5 { preview.examples.append(instance.id.keyHash) }
        }
        if outcome == .flag, proposed.evaluate(instance, at: now, honouringGrace: false).denial != nil {
            preview.deniedAfterGrace += 1
        }

        let platform = instance.enrolment.attributes.platform
        var totals = platforms[platform] ?? Preview.PlatformTotals(platform: platform)
        totals.devices += 1
        totals.current.count(before)
        totals.proposed.count(outcome)
        if isNewlyDenied { totals.newlyDenied += 1 }
        platforms[platform] = totals

        for finding in after {
            let isNew = isNewlyDenied && finding.outcome == .deny
            findings.count(
                finding.name, rule: finding.rule,
                PreviewGroups.Effect(platform: platform, outcome: finding.outcome, isNewlyDenied: isNew))
        }
        countFacts(
            of: instance, PreviewGroups.Effect(platform: platform, outcome: outcome, isNewlyDenied: isNewlyDenied))
    }

    /// Counts the instance under the facts that policy judges it by.
    private mutating func countFacts(of instance: Instance, _ effect: PreviewGroups.Effect) {
        guard let device = instance.lastReport?.device else {
            preview.unreported += 1
            return
        }
        appVersions.count(device.appVersion ?? "not reported", isCertified: false, effect)
        guard let android = instance.enrolment.attributes.android else {
            models.count(device.model, isCertified: false, effect)
            systems.count("\(device.os ?? "") \(device.osVersion)".trimmed, isCertified: false, effect)
            return
        }
        let model = android.model(orThatOf: device)
        models.count(model.value, isCertified: model.isCertified, effect)
        let version = android.osVersion(orThatOf: device)
        systems.count("Android \(version.value)", isCertified: version.isCertified, effect)
        let level = android.patchLevel
        patchLevels.count(level?.description ?? "unknown", isCertified: level == nil ? nil : true, effect)
    }

    func finished() -> Preview {
        var whole = preview
        whole.deniesMost =
            Self.isMost(preview.newlyDenied, of: preview.devices)
            || platforms.values.contains { Self.isMost($0.newlyDenied, of: $0.devices) }
        whole.byPlatform = Platform.allCases.compactMap { platforms[$0] }
        whole.byPatchLevel = patchLevels.affected
        whole.byFinding = findings.affected
        whole.byModel = models.affected
        whole.byOS = systems.affected
        whole.byAppVersion = appVersions.affected
        let seen = models.names.flatMap { name in
            [name.lowercased()] + (0...name.count).map { name.lowercased().prefix($0) + "*" }
        }
        whole.idlePatterns = Array(
            proposed.modelPatterns.subtracting(current.modelPatterns).subtracting(seen).sorted().prefix(10))
        return whole
    }

    private func found(by policy: Policy, in instance: Instance) -> [Finding] {
        let leak = policy.leak(in: instance.enrolment).map {
            Finding(name: ErrorCode.leakedKey.rawValue, outcome: .deny, code: .leakedKey, rule: $0, detail: $0)
        }
        return policy.evaluate(instance, at: now).findings + [leak].compactMap { $0 }
    }

    private static func isMost(_ count: Int, of devices: Int) -> Bool { count >= 20 && count * 2 > devices }

    private static func worst(of findings: [Finding]) -> PolicyOutcome { findings.map(\.outcome).max() ?? .ignore }
}

extension Preview.Counts {
    fileprivate mutating func count(_ outcome: PolicyOutcome) {
        switch outcome {
        case .ignore: allowed += 1
        case .flag: flagged += 1
        case .deny: denied += 1
        }
    }
}
