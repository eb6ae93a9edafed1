package import Foundation
package import HallmarkCrypto
package import HallmarkWire

/// A key that another system enrolled, with the last counter that it accepted.
package struct ImportedKey: Sendable {
    package let id: InstanceID
    /// A failure if the key's row is refused. Its counter and its ban count even then.
    package let enrolment: Result<Enrolment, Problem>
    package let counter: UInt32
    package let time: Date
    package var account: String?
    package var receipt: StoredReceipt?
    /// Present if the other system banned the key. It goes into the audit trail if it revokes the key here.
    package var ban: AuditEntry?

    package init(id: InstanceID, enrolment: Enrolment, counter: UInt32, time: Date) {
        self.id = id
        self.enrolment = .success(enrolment)
        self.counter = counter
        self.time = time
    }

    package init(id: InstanceID, refusal: Problem, counter: UInt32, time: Date) {
        self.id = id
        enrolment = .failure(refusal)
        self.counter = counter
        self.time = time
    }

    /// What is stored under one ID: an instance, its tombstone, or neither.
    package struct Stored: Sendable, Equatable {
        package var instance: Instance?
        package var tombstone: Tombstone?

        package init(instance: Instance?, tombstone: Tombstone?) {
            self.instance = instance
            self.tombstone = tombstone
        }

        var isRevoked: Bool { (instance?.revokedAt ?? tombstone?.revokedAt) != nil }

        var counter: UInt32 { instance?.counters.highest ?? tombstone?.counter ?? 0 }
    }

    package struct Outcome: Sendable, Equatable {
        package let before: Stored
        package fileprivate(set) var after: Stored
        package fileprivate(set) var refusal: Problem?

        package var addsKey: Bool { before.instance == nil && after.instance != nil }
        package var raisesCounter: Bool { after.counter > before.counter }
        package var revokesKey: Bool { after.isRevoked && !before.isRevoked }
    }

    /// Returns what to store. A counter only rises and a ban is never lifted, so an import can be run again.
    package func outcome(over stored: Stored) -> Outcome {
        var outcome = Outcome(before: stored, after: stored)
        do { outcome.after = try accepted(over: stored) } catch { outcome.refusal = error }
        guard !stored.isRevoked else { return outcome }

        // A refused row raises the counter too. Otherwise the old system's assertions could be accepted again.
        if let counters = outcome.after.instance?.counters {
            outcome.after.instance?.counters = counters.withAllSeen(upTo: counter)
        }
        outcome.after.tombstone?.counter = max(stored.counter, counter)

        guard let ban else { return outcome }
        if outcome.after.instance != nil {
            outcome.after.instance?.revokedAt = ban.time
        } else {
            outcome.after.tombstone = Tombstone(
                counter: max(stored.counter, counter), revokedAt: ban.time,
                deletedAt: stored.tombstone?.deletedAt ?? time)
        }
        return outcome
    }

    /// What is stored once the key is enrolled and linked to its account.
    private func accepted(over stored: Stored) throws(Problem) -> Stored {
        let enrolment = try enrolment.get()
        if stored.isRevoked {
            guard stored.instance != nil || ban != nil else {
                throw Problem(.revoked, "The key was revoked, and stays so.")
            }
            return stored
        }
        var instance = stored.instance ?? Instance(id: id, enrolling: enrolment, over: stored.tombstone)
        guard instance.enrolment.appID == enrolment.appID else {
            throw Problem(.wrongApp, "The key is already enrolled for another app.")
        }
        guard instance.enrolment.attributes.hasSameEnvironment(as: enrolment.attributes) else {
            throw Problem(.wrongEnvironment, "The key is already enrolled for another environment.")
        }
        guard (try? instance.requireAccount(account)) != nil else {
            throw Problem(
                .accountMismatch,
                "The key's instance is linked to another account. To change that, first run `hallmark instances unlink`."
            )
        }
        instance.account = instance.account ?? account
        if stored.instance == nil { instance.activity.lastSeenAt = time }
        return Stored(instance: instance, tombstone: nil)
    }
}
