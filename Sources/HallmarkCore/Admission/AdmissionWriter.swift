import Foundation
import HallmarkCrypto
import HallmarkWire

/// Another request enrolled the key between this request's read and its commit.
struct EnrolledMeanwhile: Error {}

/// Sends an ``Admission`` to the store, within its instance's rate limit.
struct AdmissionWriter: Sendable {
    private let store: any AdmissionStore
    private let rates: RateLimiter<InstanceID>
    private let clock: @Sendable () -> Date

    init(store: any AdmissionStore, requestsPerInstance: Int, clock: @escaping @Sendable () -> Date) {
        self.store = store
        self.clock = clock
        rates = RateLimiter(perSecond: requestsPerInstance)
    }

    /// Returns the instance's new row and what policy says of it, or nil if the admission only marks a proof as used.
    func write(_ admission: Admission, for id: InstanceID, _ context: RequestContext) async throws -> (
        Instance, PolicyResult
    )? {
        try requireWithinRate(id)
        var write = AdmissionWrite(admission, of: id, at: context.now, under: context.policy)
        write.accountHash = try admission.account.flatMap(context.config.keyring.account)?.hash
        write.limits = context.limits
        write.generation = context.config.generation
        let written = try await send(write)
        // The limit is charged only after a commit, so that forged or replayed requests cannot exhaust it.
        rates.charge(1, to: id, at: clock())
        return written
    }

    /// Undoing the revocation marks every counter up to the highest as used.
    func spend(counter: UInt32, ofRevoked instance: Instance) async throws {
        guard counter > instance.counters.highest else { return }
        try requireWithinRate(instance.id)
        try await store.spendCounters(upTo: counter, ofRevoked: instance.id)
        rates.charge(1, to: instance.id, at: clock())
    }

    private func requireWithinRate(_ id: InstanceID) throws {
        guard rates.isWithinLimit(id, at: clock()) else {
            throw Problem.rateLimited("This instance has sent too many signed requests. Try again shortly.")
        }
    }

    private func send(_ write: AdmissionWrite) async throws -> (Instance, PolicyResult)? {
        if case .proof(let proof, account: nil) = write.admission, write.limits == nil {
            let isFirstUse = try await store.spend(proof.id, until: proof.expiresAt, generation: write.generation)
            guard isFirstUse else { throw write.admission.replayRefusal }
            return nil
        }
        switch try await store.admit(write) {
        case .admitted(let instance, let result): return (instance, result)
        case .refused(let problem): throw problem
        case .alreadyEnrolled: throw EnrolledMeanwhile()
        }
    }
}
