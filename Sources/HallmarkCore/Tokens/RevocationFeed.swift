package import Foundation
import HallmarkCrypto
import HallmarkWire

/// One reply of `/v1/revocations`. Its times are Unix seconds, as in a token.
package struct RevocationPage: Sendable, Codable {
    package struct Entry: Sendable, Codable, Equatable {
        package let instanceID: String
        package let issuedBefore: Int64
        /// False for an instance that was only deleted, or whose revocation was undone.
        package let revoked: Bool
        package let expiresAt: Int64

        private enum CodingKeys: String, CodingKey {
            case revoked
            case instanceID = "instance_id"
            case issuedBefore = "issued_before"
            case expiresAt = "expires_at"
        }
    }

    package let revocations: [Entry]
    package let cursor: String
    package let more: Bool

    private enum CodingKeys: String, CodingKey { case revocations, cursor, more }
}

/// Gives revocations to backends that check tokens themselves.
package struct RevocationFeed: Sendable {
    private let log: any ChangeLog
    private let config: ConfigCache
    private let sharedClock: SharedClock
    private let clock: @Sendable () -> Date

    private static let pageSize = 1000

    package init(
        log: any ChangeLog, config: ConfigCache, sharedClock: SharedClock, clock: @escaping @Sendable () -> Date
    ) {
        self.log = log
        self.config = config
        self.sharedClock = sharedClock
        self.clock = clock
    }

    package func page(after cursor: String?) async throws -> RevocationPage {
        let deployment = try await config.current(at: clock()).keyring.deployment
        guard deployment.isFinalized else {
            throw Problem(
                .malformed,
                "Replicas of the previous release do not list their revocations. Upgrade every replica, and run "
                    + "`hallmark database finalize`.")
        }
        let batch = try await log.revocations(
            after: Self.position(of: cursor ?? "", in: deployment.generation),
            since: sharedClock.earliest - Revocation.lifetime, limit: Self.pageSize)
        let entries = batch.revocations.map {
            RevocationPage.Entry(
                instanceID: $0.id.hex, issuedBefore: $0.issuedBefore, revoked: $0.issuedBefore == Revocation.forever,
                expiresAt: $0.expiresAt.unixSeconds)
        }
        let next = "\(deployment.generation).\(batch.end.number).\(batch.end.stamp)"
        return RevocationPage(revocations: entries, cursor: next, more: batch.hasMore)
    }

    private static func position(of cursor: String, in generation: Int) throws -> LogPosition {
        if cursor.isEmpty { return .start }
        let malformed = Problem(
            .malformed, "after must be the cursor of an earlier reply. Leave it out to start afresh.")
        let numbers = try cursor.split(separator: ".", omittingEmptySubsequences: false).map { part in
            guard let number = Int64(part) else { throw malformed }
            return number
        }
        guard numbers.count == 3 else { throw malformed }
        return numbers[0] == generation ? LogPosition(number: numbers[1], stamp: numbers[2]) : .start
    }
}
