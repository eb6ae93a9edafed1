package import Foundation
package import HallmarkCrypto

/// Refuses the tokens of an instance that is or was revoked or deleted. A later one for the same instance replaces it.
package struct Revocation: Sendable, Equatable {
    package let id: InstanceID
    /// Tokens whose `iat` is below this are refused. A deleted key may enrol again, and get newer ones.
    package let issuedBefore: Int64
    package let time: Date

    /// The last second of the year 9999. A revoked instance's tokens are all refused, whichever clock dated them.
    package static let forever: Int64 = 253_402_300_799
    /// No token outlives its revocation by this much, even if clocks differ a little.
    static let lifetime = TokenIssuer.longestLifetime + 3600

    package init(id: InstanceID, issuedBefore: Int64, time: Date) {
        self.id = id
        self.issuedBefore = issuedBefore
        self.time = time
    }

    /// Tokens are backdated, so a deletion would also refuse the first token of a key that enrols again at once. This
    /// entry replaces the deletion's. Nil if none is needed.
    package init?(reenrolling id: InstanceID, over tombstone: Tombstone, at time: Date) {
        let issuedAt = time.unixSeconds - TokenIssuer.backdating
        guard issuedAt < tombstone.deletedAt.unixSeconds else { return nil }
        self.init(id: id, issuedBefore: issuedAt, time: max(time, tombstone.deletedAt))
    }

    var expiresAt: Date { time + Self.lifetime }
}
