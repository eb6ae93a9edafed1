import Foundation
import HallmarkWire

extension Instance {
    /// A smaller copy, for token-level checks, which verify nothing with the instance's keys.
    func withoutKeys(appID: String) -> Instance {
        var copy = self
        copy.enrolment = Enrolment(
            appID: appID, publicKey: Data(), chainKeyHashes: enrolment.chainKeyHashes, time: enrolment.time,
            attributes: enrolment.attributes)
        copy.state.enrolledOSVersion = nil
        copy.state.findings = []
        copy.state.usage.refusedNetworks = []
        return copy
    }

    /// Whether an admission that turned `earlier` into this row can change what a token check answers. An ordinary
    /// renewal or assertion cannot: it moves only counters and dates.
    func altersTokenChecks(since earlier: Instance, under policy: Policy, at now: Date) -> Bool {
        if account != earlier.account { return true }
        if state.vouchedAt != earlier.state.vouchedAt { return true }
        if baseline != earlier.baseline { return true }
        if lastReport?.device != earlier.lastReport?.device { return true }
        if lastReport?.signals != earlier.lastReport?.signals { return true }
        if enrolment.attributes != earlier.enrolment.attributes { return true }
        let limits = policy.section(for: enrolment.appID).thresholds
        let wasTooFast = earlier.activity.assertions(at: now) > limits.assertionsPerHour
        if activity.assertions(at: now) > limits.assertionsPerHour, !wasTooFast { return true }
        guard activity.jump(at: now) > limits.counterJump else { return false }
        // Each new jump makes its finding last longer.
        return activity.jumpedAt != earlier.activity.jumpedAt || activity.largestJump != earlier.activity.largestJump
    }
}
