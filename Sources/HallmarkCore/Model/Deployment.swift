package import Foundation

/// What a database was made with.
package struct Deployment: Sendable, Equatable {
    /// Nil under Apple's roots.
    package let testRootFingerprint: String?
    /// Oldest first.
    package let signingKeys: [SealedSigningKey]
    /// The key of accounts' hashes, sealed under the master secret. Nil until an account is first banned or erased.
    package var accountKey: Data?
    /// It is 0 until a backup is restored.
    package var generation = 0
    /// Whether this is a backup on which no service has started.
    package var isBackup = false
    /// Whether the database has been copied to another engine, which now serves in its place.
    package var hasMoved = false
    /// False while replicas of an older release may also serve the database. Once true, it stays true.
    package var isFinalized = true

    package init(testRootFingerprint: String?, signingKeys: [SealedSigningKey]) {
        self.testRootFingerprint = testRootFingerprint
        self.signingKeys = signingKeys
    }
}

/// A token-signing key, encrypted under the master secret.
package struct SealedSigningKey: Sendable, Equatable {
    package let id: String
    package let sealed: Data
    package let signsFrom: Date

    package init(id: String, sealed: Data, signsFrom: Date) {
        self.id = id
        self.sealed = sealed
        self.signsFrom = signsFrom
    }
}
