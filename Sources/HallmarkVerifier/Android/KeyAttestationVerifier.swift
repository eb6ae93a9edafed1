public import Foundation

/// Verifies Android's hardware key attestations.
///
/// A result depends only on the bytes, the status list and the time given. The verifier stores nothing and contacts
/// nobody, so issuing challenges, refusing used ones, and fetching the status list are up to you. Share it between
/// threads freely.
public struct KeyAttestationVerifier: Sendable {
    /// The apps whose keys are accepted.
    public let apps: [AndroidApp]
    let roots: AndroidRoots

    /// Makes a verifier for these apps.
    public init(apps: [AndroidApp], roots: AndroidRoots = .google) {
        self.apps = apps
        self.roots = roots
    }

    /// Verifies what `KeyStore.getCertificateChain` returned: 2 to 8 certificates in DER, leaf first.
    ///
    /// `challenge` is the bytes that the app should have passed to `setAttestationChallenge`. Do this once, on arrival:
    /// a remotely provisioned chain lasts only days. Two checks remain yours: that the key signed the request, and
    /// that the phone's ``AndroidKey/bootState`` and ``AndroidKey/isLocked`` are acceptable.
    /// - Throws: ``VerificationError`` for the first step that fails.
    public func verify(chain: [Data], challenge: Data, statusList: StatusList, at now: Date) throws -> AndroidKey {
        try verify(UnverifiedChain(parsing: chain), challenge: challenge, statusList: statusList, at: now)
    }

    package func verify(
        _ chain: UnverifiedChain, challenge: Data, statusList: StatusList, at now: Date
    ) throws -> AndroidKey {
        var checks = try KeyAttestationChecks(
            chain, challenge: challenge, statusList: statusList, verifier: self, now: now)
        return try checks.verified()
    }
}
