import Foundation
import HallmarkCore
import HallmarkCrypto

extension SQLConnection {
    /// Locks, then reads all that the batch needs, then decides each write in turn. So the number of round trips does
    /// not grow with the batch. It must run inside a transaction.
    func perform(_ writes: [SharedWrite]) throws -> [SharedWrite.Outcome] {
        try lock(writes.flatMap(\.locks))
        let admissions = writes.compactMap(\.admission)
        var records = try records(of: admissions.map(\.instanceID))
        var spentChallenges = try spent(among: admissions.compactMap(SpentChallenge.init))
        var insertedDigests = try runEach(
            "INSERT INTO spent_digests (digest, kept_until) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING 1",
            writes.compactMap(\.digest).map { [$0.bytes, $0.keptUntil] })[...]
        let (horizon, generation) = try replayHorizonAndGeneration()

        var changed: [InstanceID] = []
        let outcomes: [SharedWrite.Outcome] = try writes.map { write in
            let wasDigestSpent = write.digest != nil && insertedDigests.popFirst()?.isEmpty != false
            if let checkedUnder = write.generation, checkedUnder != generation { return .otherGeneration }
            if let expiry = write.expiry, expiry.unixSeconds <= horizon.unixSeconds { return .beyondReplayHorizon }
            switch write {
            case .admit(let admission):
                let record = records[admission.instanceID]
                let challenge = SpentChallenge(admission)
                let wasChallengeSpent = challenge.map(spentChallenges.contains) ?? false
                let account = try accountStanding(for: admission, over: record?.instance)
                let outcome = admission.outcome(
                    stored: record?.instance, tombstone: record?.tombstone,
                    isSpent: wasChallengeSpent || wasDigestSpent,
                    account: account)
                guard case .admitted(let instance, _) = outcome else { return .admission(outcome) }
                if let challenge {
                    spentChallenges.insert(challenge)
                    try send(
                        "INSERT INTO spent_challenges (issued_at, instance_id, nonce) VALUES (?, ?, ?)",
                        challenge.columns)
                }
                if admission.mustLog(instance, over: record?.instance) { changed.append(instance.id) }
                changed += admission.othersToLog(after: instance, in: account)
                if let tombstone = record?.tombstone,
                    let relaxed = Revocation(reenrolling: instance.id, over: tombstone, at: admission.time)
                {
                    try log(relaxed)
                }
                records[instance.id] = (instance, nil)
                try store(instance, over: record?.instance, for: admission)
                return .admission(outcome)
            case .spend:
                return .changed(!wasDigestSpent)
            case .note(let refusal, let id):
                try send(
                    "UPDATE instances SET refusal_code = ?, refusal_detail = ?, refusal_place = ?, refused_at = ? WHERE id = ?",
                    [refusal.code, refusal.detail, refusal.place, refusal.time, id])
                return .changed(true)
            }
        }
        if let time = admissions.last?.time { try logChanges(to: changed, at: time) }
        return outcomes
    }

    /// Only the request that first names an instance's account pays for this read.
    private func accountStanding(for write: AdmissionWrite, over stored: Instance?) throws -> AccountStanding {
        guard write.changesAccount(of: stored), let name = write.admission.account else { return AccountStanding() }
        return try standing(ofAccount: name, hash: write.accountHash)
    }

    private func spent(among challenges: [SpentChallenge]) throws -> Set<SpentChallenge> {
        let found = try runEach(
            "SELECT 1 FROM spent_challenges WHERE issued_at = ? AND instance_id = ? AND nonce = ?",
            challenges.map(\.columns))
        return Set(zip(challenges, found).filter { !$1.isEmpty }.map(\.0))
    }

    private func store(_ instance: Instance, over stored: Instance?, for write: AdmissionWrite) throws {
        try stored == nil ? insert(instance) : update(instance, from: stored)
        if instance.revokedAt != nil { try revokeAsItNamesBannedAccount(instance.id, at: write.time) }
        if let receipt = write.admission.attestation?.receipt {
            try enqueue(receipt, of: instance.id, isActive: true, at: write.time)
        }
        if let stored, instance.activity.isOnAnotherDay(than: stored.activity) {
            try prioritiseReceipt(of: instance.id, at: write.time)
        }
    }
}

extension SharedWrite {
    fileprivate var admission: AdmissionWrite? { if case .admit(let write) = self { write } else { nil } }

    fileprivate var digest: (bytes: Data, keptUntil: Date)? {
        switch self {
        case .admit(let write): write.admission.digest
        case .spend(let bytes, let time, _): (bytes, time)
        case .note: nil
        }
    }

    fileprivate var generation: Int? {
        switch self {
        case .admit(let write): write.generation
        case .spend(_, _, let generation): generation
        case .note: nil
        }
    }

    fileprivate var locks: [Lock] {
        let digestLocks = digest.map { [Lock($0.bytes)] } ?? []
        switch self {
        case .admit(let write):
            return [Lock(write.instanceID.bytes)] + digestLocks
                + (write.admission.account.map { [Lock(account: $0)] } ?? [])
        case .spend: return digestLocks
        case .note(_, let id): return [Lock(id.bytes)]
        }
    }

    /// When the record that stops this write's replay may be deleted. Nil for a counter, which lasts as long as its key.
    fileprivate var expiry: Date? {
        if let digest { return digest.keptUntil }
        guard let admission = admission?.admission, admission.counter == nil else { return nil }
        return admission.challenge?.expiresAt
    }
}

private struct SpentChallenge: Hashable {
    let issuedAt: Int64
    let id: InstanceID
    let nonce: Data

    init?(_ write: AdmissionWrite) {
        guard let challenge = write.admission.challenge else { return nil }
        issuedAt = challenge.issuedAt
        id = write.instanceID
        nonce = challenge.nonce
    }

    var columns: [any SQLConvertible] { [issuedAt, id, nonce] }
}
