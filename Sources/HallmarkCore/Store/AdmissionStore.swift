package import Foundation
package import HallmarkCrypto

/// The writes that requests make.
package protocol AdmissionStore: Sendable {
    /// Applies ``AdmissionWrite/outcome(stored:tombstone:isSpent:account:)``. If that accepts, the same transaction
    /// uses up the challenge and stores the instance. A digest is used up whatever the outcome.
    func admit(_ write: AdmissionWrite) async throws -> AdmissionWrite.Outcome

    /// Returns true to one caller only. The digest is remembered at least until `time`. If digests of that age have
    /// already been deleted, it throws ``StoreError/clockIsBehind``. `generation` is as in ``AdmissionWrite``.
    func spend(_ digest: Data, until time: Date, generation: Int?) async throws -> Bool

    /// Marks a revoked instance's counters as used up to this one, so that undoing the revocation revives none.
    func spendCounters(upTo counter: UInt32, ofRevoked id: InstanceID) async throws

    /// Stores `refusal` as the instance's latest, and changes nothing else.
    func note(_ refusal: RecordedRefusal, of id: InstanceID) async throws
}

extension AdmissionStore {
    /// For a value that a restore does not invalidate.
    package func spend(_ digest: Data, until time: Date) async throws -> Bool {
        try await spend(digest, until: time, generation: nil)
    }
}
