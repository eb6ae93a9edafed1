package import Foundation
package import HallmarkCrypto
package import HallmarkWire

/// One ``Admission``, with the rule that decides it. The store applies the rule while it holds the instance's lock.
package struct AdmissionWrite: Sendable {
    package enum Outcome: Sendable, Equatable {
        /// The store writes this instance, even if policy denies it.
        case admitted(Instance, PolicyResult)
        /// The instance does not change.
        case refused(Problem)
        /// Another request enrolled the key first. The instance does not change.
        case alreadyEnrolled
    }

    package let admission: Admission
    package let instanceID: InstanceID
    package let time: Date
    /// The keyed hash of the admission's account. Nil if no account has ever been banned or erased.
    package var accountHash: Data?
    /// The generation that the request was checked under. If the store has another, it throws
    /// ``StoreError/restoredMeanwhile``.
    package var generation: Int?
    var limits: GuardLimits?
    private let policy: Policy

    package init(_ admission: Admission, of instanceID: InstanceID, at time: Date, under policy: Policy) {
        self.admission = admission
        self.instanceID = instanceID
        self.time = time
        self.policy = policy
    }

    /// Whether the outcome depends on the standing of the admission's account.
    package func changesAccount(of stored: Instance?) -> Bool {
        guard admission.account != nil else { return false }
        return stored?.account == nil || admission.vouchesForAccount && stored?.isAccountVouched == false
    }

    /// A pure function of what the store has read. `isSpent` says whether the challenge or digest was used before.
    package func outcome(
        stored: Instance?, tombstone: Tombstone?, isSpent: Bool, account: AccountStanding = AccountStanding()
    ) -> Outcome {
        if admission.attestation != nil, stored != nil { return .alreadyEnrolled }
        do {
            var instance = try stored ?? newInstance(over: tombstone)
            // The pipeline has checked these two, but an admin or another request may have changed the row since.
            guard instance.revokedAt == nil else { throw Problem.revoked }
            try instance.requireAccount(admission.account)
            try instance.requireValid(challenge: admission.challenge)
            guard !isSpent else { throw admission.replayRefusal }
            if admission.isAssertion { try countAssertion(in: &instance) }
            if changesAccount(of: instance) { tie(&instance, to: account) }
            if let fresh = admission.renewal?.freshAttributes { instance.enrolment.attributes.refresh(from: fresh) }
            var result = applyPolicy(to: &instance)
            if instance.revokedAt != nil { result.refusal = .revoked }
            if result.denial == nil, result.refusal == nil {
                do { try limits?.admit(&instance, at: time) } catch { result.refusal = error }
            }
            return .admitted(instance, result)
        } catch {
            return .refused(Problem(error))
        }
    }

    /// Whether this write must be entered in the ``ChangeLog``. No cache holds a row that was not stored before.
    package func mustLog(_ instance: Instance, over stored: Instance?) -> Bool {
        stored.map { instance.altersTokenChecks(since: $0, under: policy, at: time) } ?? false
    }

    /// The account's other instances, if this admission has given them a finding.
    package func othersToLog(after instance: Instance, in account: AccountStanding) -> [InstanceID] {
        let threshold = policy.section(for: instance.enrolment.appID).thresholds.instancesPerAccount
        // The others may be of apps with other thresholds, so a policy with such sections logs them each time.
        let mayHavePassed = policy.apps.isEmpty ? instance.accountInstances == threshold + 1 : instance.isAccountVouched
        return mayHavePassed ? account.instances : []
    }

    private func tie(_ instance: inout Instance, to account: AccountStanding) {
        instance.account = admission.account
        instance.state.vouchedAt = admission.vouchesForAccount ? max(time, instance.enrolment.time) : nil
        instance.accountInstances = admission.vouchesForAccount ? account.instances.count + 1 : 0
        guard account.isBanned else { return }
        instance.revokedAt = time
        instance.state.isRevokedByBan = true
    }

    private func newInstance(over tombstone: Tombstone?) throws -> Instance {
        guard let attestation = admission.attestation else {
            throw tombstone?.revokedAt == nil ? Problem.unknownInstance : .revoked
        }
        var instance = Instance(id: instanceID, enrolling: attestation.enrolment, over: tombstone)
        guard attestation.enrolment.attributes.platform == .apple else { return instance }
        instance.state.certifiedSystem = attestation.certifiedOS?.name.lowercased()
        instance.state.enrolledOSVersion = admission.renewal?.report.device.osVersion
        return instance
    }

    private func countAssertion(in instance: inout Instance) throws {
        guard let counter = admission.counter else { return instance.activity.countAssertion(rise: 0, at: time) }
        guard let counters = instance.counters.admitting(counter) else {
            throw Problem(.replayed, "The counter \(counter) has been used, or is too old to tell. Sign again.")
        }
        instance.activity.countAssertion(rise: Int(counters.highest - instance.counters.highest), at: time)
        // Whatever a new key signed before it enrolled counts as used.
        instance.counters = admission.attestation == nil ? counters : CounterWindow(seenUpTo: counter)
    }

    private func applyPolicy(to instance: inout Instance) -> PolicyResult {
        guard let report = admission.renewal?.report else { return policy.evaluate(instance, at: time) }
        let device = report.device
        instance.lastReport = report
        // Even a denied first report sets the baseline. Otherwise a blocked model could return as another model.
        var baseline = instance.baseline ?? Baseline(model: device.model, osVersion: device.osVersion)
        instance.baseline = baseline
        var result = policy.evaluate(instance, at: time)
        guard result.denial == nil else {
            if policy.newKeyMayPass(for: instance, at: time) { result.refusal = .certificateOutdated }
            return result
        }
        if Version(reported: device.osVersion) > Version(reported: baseline.osVersion) {
            baseline.osVersion = device.osVersion
        }
        instance.baseline = baseline
        instance.grantedAt = report.time
        return result
    }
}

extension Instance {
    /// The attestation itself used counter 0.
    init(id: InstanceID, enrolling enrolment: Enrolment, over tombstone: Tombstone?) {
        self.init(
            id: id, enrolment: enrolment, counters: CounterWindow(seenUpTo: tombstone?.counter ?? 0),
            activity: Activity(lastSeenAt: enrolment.time))
        revokedAt = tombstone?.revokedAt
    }
}
