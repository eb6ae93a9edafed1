package import Foundation
package import HallmarkCrypto

/// All that one verified request asks of the store. It happens whole or not at all.
package struct Admission: Sendable {
    package let instanceID: InstanceID
    package let challenge: Challenge
    package let counter: UInt32
    package let report: Report
    /// Present when the request enrols the key.
    package let enrolment: Enrolment?
    /// A new key's verified receipt.
    package let receipt: Data?

    package init(
        instanceID: InstanceID, challenge: Challenge, counter: UInt32, report: Report, enrolment: Enrolment? = nil,
        receipt: Data? = nil
    ) {
        self.instanceID = instanceID
        self.challenge = challenge
        self.counter = counter
        self.report = report
        self.enrolment = enrolment
        self.receipt = receipt
    }

    package enum Outcome: Sendable, Equatable {
        /// With the counters to store.
        case admitted(CounterWindow)
        case challengeUsed
        case replayed
        case unknownInstance
        /// Another request enrolled the key first, perhaps with another auth key.
        case alreadyEnrolled
    }

    /// The rule, which every engine applies to what it reads while it holds the instance's lock.
    package func outcome(counters: CounterWindow?, isChallengeSpent: Bool) -> Outcome {
        if enrolment != nil, counters != nil { return .alreadyEnrolled }
        if enrolment == nil, counters == nil { return .unknownInstance }
        if isChallengeSpent { return .challengeUsed }
        // The attestation itself used counter 0.
        guard let counters else { return counter > 0 ? .admitted(CounterWindow(seenUpTo: counter)) : .replayed }
        return counters.admitting(counter).map(Outcome.admitted) ?? .replayed
    }
}
