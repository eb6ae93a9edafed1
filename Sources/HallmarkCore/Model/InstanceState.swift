package import Foundation
import HallmarkWire

/// The part of an instance that has a table of its own, because the first release's table can gain no column.
package struct InstanceState: Sendable, Equatable {
    /// When a backend first named the instance's account, with its key. Nil if the account is only the app's claim.
    package var vouchedAt: Date?
    /// Tokens and challenges from before this Unix time are refused. Undoing a revocation sets it.
    package var validFrom: Int64 = 0
    /// Whether the ban of its account revoked it. Lifting the ban then undoes that.
    package var isRevokedByBan = false
    /// The OS that Apple's certificate names, in lower case.
    package var certifiedSystem: String?
    /// The OS version that the app reported as it enrolled.
    package var enrolledOSVersion: String?
    package var usage = Usage()
    /// As of the last ``InstanceReview``.
    package var findings: [String] = []
    package var severity = 0

    package init() {}
}

extension Instance {
    package var isAccountVouched: Bool { account != nil && state.vouchedAt != nil }

    /// In seconds.
    func age(at now: Date) -> Int { max(0, Int(now.unixSeconds - enrolment.time.unixSeconds)) }

    /// Nothing that was signed or issued before may pass afterwards, even if it was never used.
    package mutating func undoRevocation(at time: Date) {
        revokedAt = nil
        counters = CounterWindow(seenUpTo: counters.highest)
        state.isRevokedByBan = false
        state.validFrom = max(state.validFrom, time.unixSeconds + 1)
    }

    func requireValid(challenge: Challenge?) throws {
        guard let challenge, challenge.issuedAt < state.validFrom else { return }
        throw Problem(.challengeExpired, "The challenge is from before a revocation was undone. Get a new one.")
    }
}
