import Foundation
import HallmarkWire

/// The rules that apply only to Apple's keys.
extension PolicyEvaluator {
    mutating func checkAppleDevice(_ device: Device) {
        checkAppleSystem(SystemName.reportedByApple(device.os), device.osVersion, model: device.model)
        checkAppVersion(of: device)
    }

    mutating func checkAppleSystem(_ system: String?, _ reported: String, model: String, basis: String = "") {
        let version = Version(reported: reported)
        let minimums = section.minimumOSVersions
        if let minimum = minimums[system ?? "ios"] ?? minimums[SystemName.anyOfApple], version < minimum {
            add(
                .updateRequired, rule: "minimum_os_version",
                "The OS version is \(reported.quoted). Update it to \(minimum) or later." + basis)
        }
        checkClasses(section.classesWithNoFix, model: model, system: system, version: version, basis: basis)
        checkClasses(section.classesWithFix, model: model, system: system, version: version, basis: basis)
    }

    mutating func checkCounter(in activity: Activity) {
        let jump = activity.jump(at: now)
        let threshold = section.thresholds.counterJump
        guard jump > threshold else { return }
        add(.counterJump, "Its counter rose by \(jump) at once in the last day. The threshold is \(threshold).")
    }

    mutating func check(_ attributes: AppleAttributes, of device: Device?, certifiedSystem: String?) {
        if judgesCertifiedOS {
            // The OS's name is stored only for a key that this release enrolled.
            checkAppleSystem(
                SystemName.reportedByApple(certifiedSystem ?? device?.os), attributes.certifiedOSVersion ?? "0",
                model: device?.model ?? "",
                basis: attributes.certifiedOSVersion == nil
                    ? " No certified version is on record for this key, so the app must attest a new one."
                    : " The version in Apple's certificate counts, and not the one that the app reports."
            )
        } else if let device {
            checkAppleSystem(SystemName.reportedByApple(device.os), device.osVersion, model: device.model)
        }
        if let device {
            checkAppVersion(of: device)
            checkCertifiedOS(in: attributes, against: device)
        }
        let threshold = section.thresholds.riskMetric
        if let metric = attributes.riskMetric?.keys(at: now), metric > threshold {
            add(
                .riskMetric,
                "Apple counts about \(metric) keys on this phone in 30 days. The threshold is \(threshold).")
        }
        if attributes.hasBadReceipt {
            // A key with no receipt gets no metric. So if the metric denies, withholding the receipt must deny too.
            let metricDenies = section.outcomes[Finding.Kind.riskMetric.rawValue] == .deny
            add(
                .receiptInvalid, atLeast: metricDenies ? .deny : .ignore,
                "The key's receipt was missing, bad, or dated outside the expected time. Apple has not confirmed it.")
        }
    }

    private mutating func checkCertifiedOS(in attributes: AppleAttributes, against device: Device) {
        guard let certified = attributes.certifiedOSVersion else { return }
        if attributes.contradictedCertificate {
            add(
                .osMismatch,
                "Apple's certificate says OS \(certified.quoted), and the app reported another as it enrolled.")
        } else if Version(reported: device.osVersion) < Version(reported: certified) {
            add(
                .osMismatch,
                "Apple's certificate says OS \(certified.quoted), and the app now reports \(device.osVersion.quoted).")
        }
    }
}
