package import Foundation
package import HallmarkCrypto

/// The entries of the token status lists: one for each client attestation.
///
/// Revoking or deleting an instance sets its entries in the same transaction. Nothing clears an entry that is set.
package protocol StatusEntryStore: Sendable {
    /// Gives the instance an unused index, at random, in a list of this generation that expires at that time.
    func addStatusEntry(for id: InstanceID, expiringAt time: Date, generation: Int, limit: Int) async throws
        -> StatusEntry.Outcome

    /// For an entry whose attestation was never issued.
    func removeStatusEntry(_ entry: StatusEntry) async throws

    /// Nil if there is no such list, or it has expired.
    func setIndices(inList list: Int64, at now: Date) async throws -> [Int]?

    /// The instances that have an entry which is not set, and whose ID is above `id`, in order.
    func instancesWithStatusEntries(after id: Data, limit: Int) async throws -> [Instance]

    func setStatusEntries(of ids: [InstanceID]) async throws
}

package struct StatusEntry: Sendable, Hashable {
    package enum Outcome: Sendable, Equatable {
        case added(StatusEntry)
        /// The instance has been revoked or deleted.
        case inactive
        /// The instance already has `limit` entries in the lists that expire at that time.
        case overLimit
    }

    /// A random number, so that a restored database does not use one again.
    package let list: Int64
    package let index: Int

    /// Every list has this many entries, so its size says nothing about its users.
    package static let listSize = 1 << 20

    package init(list: Int64, index: Int) {
        self.list = list
        self.index = index
    }
}
