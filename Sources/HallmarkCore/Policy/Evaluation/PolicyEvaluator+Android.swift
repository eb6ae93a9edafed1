import Foundation
import HallmarkWire

/// The rules that apply only to Android's keys.
extension PolicyEvaluator {
    mutating func check(_ attributes: AndroidAttributes, of device: Device?) {
        check(attributes.boot)
        checkHardware(in: attributes)
        let model = attributes.model(orThatOf: device)
        checkAndroidVersion(attributes.osVersion(orThatOf: judgesCertifiedOS ? nil : device), model: model)
        checkPatchLevel(attributes.patchLevel, model: model)
        checkForDowngrade(in: attributes)
        checkAge(of: attributes.facts)
        if let device { checkAppVersion(of: device) }
        if let result = attributes.facts.playIntegrity { check(result) }
    }

    /// Whoever controls the OS also writes the app's identity into the certificate.
    private mutating func check(_ boot: AndroidAttributes.Boot) {
        guard boot.isLocked else {
            return add(.insecureBoot, "The hardware certifies that the bootloader is unlocked.")
        }
        switch boot.state {
        case .verified:
            break
        case .selfSigned:
            if section.android.allowedBootKeys.contains(boot.key) { break }
            add(
                .insecureBoot,
                "The hardware certifies an OS that the phone's maker did not sign. Its boot key, \(boot.key.hex), "
                    + "is not in allowed_boot_keys.")
        case .unverified, .failed:
            add(.insecureBoot, "The hardware certifies that the boot state is \(boot.state.rawValue).")
        }
    }

    private mutating func checkHardware(in attributes: AndroidAttributes) {
        if section.android.requiresStrongBox, attributes.securityLevel != .strongbox {
            add(.noStrongBox, rule: "require_strongbox", "The key is certified to be in the TEE, and not in StrongBox.")
        }
        if section.android.requiresRemoteProvisioning, attributes.provisioning != .remote {
            add(
                .noRemoteProvisioning, rule: "require_remote_provisioning",
                "A factory key certified this key, and not one that Google provisioned remotely.")
        }
    }

    private mutating func checkAndroidVersion(_ system: DeviceFact, model: DeviceFact) {
        let version = Version(reported: system.value)
        if let minimum = section.minimumOSVersions[SystemName.android], version < minimum {
            add(
                .updateRequired, rule: "minimum_os_version",
                "The OS version is \(system.explained). Update it to \(minimum) or later.")
        }
        func basis() -> String { " The model is \(model.explained), and the OS version is \(system.explained)." }
        let name = SystemName.android
        checkClasses(section.classesWithNoFix, model: model.value, system: name, version: version, basis: basis())
        checkClasses(section.classesWithFix, model: model.value, system: name, version: version, basis: basis())
    }

    /// A level that is not certified counts as older than any other.
    private mutating func checkPatchLevel(_ level: PatchLevel?, model: DeviceFact) {
        let version = level?.asVersion ?? .zero
        if let minimum = section.android.minimumPatchLevel?.level(at: now), version < minimum.asVersion {
            add(
                .updateRequired, rule: "minimum_patch_level",
                "\(Self.describe(level)). Update the OS to patch level \(minimum) or later.")
        }
        checkClasses(
            section.classesWithPatch, model: model.value, system: SystemName.android, version: version,
            basis: " The model is \(model.explained). \(Self.describe(level)).")
    }

    private mutating func checkForDowngrade(in attributes: AndroidAttributes) {
        guard let highest = PatchLevel(number: attributes.highestPatchLevel) else { return }
        if let level = attributes.patchLevel, level >= highest { return }
        add(.osDowngrade, "\(Self.describe(attributes.patchLevel)). An earlier chain certified \(highest).")
    }

    private mutating func checkAge(of facts: AndroidFacts) {
        let days = section.thresholds.factsAgeDays
        guard now.timeIntervalSince(facts.certifiedAt) > Double(days) * 86_400 else { return }
        add(
            .staleFacts,
            "The certified facts date from \(facts.certifiedAt.rfc3339), and facts_age_days is \(days). "
                + "Renew with a new chain.")
    }

    private static func describe(_ level: PatchLevel?) -> String {
        level.map { "The certified patch level is \($0)" } ?? "The hardware certifies no patch level"
    }
}
