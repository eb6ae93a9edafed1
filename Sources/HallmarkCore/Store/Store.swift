package import Foundation
package import HallmarkCrypto

/// The service's durable state, named for its atomic promises.
///
/// Each promise holds across threads, processes and crashes. No call spans two instances or keeps a transaction
/// open for its caller, so an engine may batch calls, shard by instance, or sit across a network.
package protocol Store: Sendable {
    /// Stores `proposed` if the store is new, and returns whichever deployment was stored first.
    func establish(_ proposed: Deployment) async throws -> Deployment

    /// Sees every admission that has returned.
    func instance(_ id: InstanceID) async throws -> Instance?

    /// Applies ``Admission/outcome(counters:isChallengeSpent:)`` and, if that admits, spends the challenge, records
    /// the counter and stores the rest. It returns only once that is durable.
    ///
    /// If it throws, the admission may have happened or not, but never in part.
    func admit(_ admission: Admission) async throws -> Admission.Outcome

    /// Forgets at most `limit` spent challenges that were issued before `time`, and returns how many.
    func forgetChallenges(issuedBefore time: Date, limit: Int) async throws -> Int

    /// Throws unless the store can be read, and can be written as far as is known.
    func ping() async throws

    /// Finishes the work that it has accepted. Later calls throw.
    func close() async
}

/// A store's failure. It never holds a stored value.
package struct StoreError: Error, Equatable, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}

/// What a database was made with.
package struct Deployment: Sendable, Equatable {
    /// Nil under Apple's roots.
    package let testRootFingerprint: String?
    /// Oldest first.
    package let signingKeys: [SealedSigningKey]

    package init(testRootFingerprint: String?, signingKeys: [SealedSigningKey]) {
        self.testRootFingerprint = testRootFingerprint
        self.signingKeys = signingKeys
    }
}

/// A token-signing key, encrypted under the master secret.
package struct SealedSigningKey: Sendable, Equatable {
    package let id: String
    package let sealed: Data
    package let createdAt: Date

    package init(id: String, sealed: Data, createdAt: Date) {
        self.id = id
        self.sealed = sealed
        self.createdAt = createdAt
    }
}
