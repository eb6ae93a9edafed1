package import Foundation
import HallmarkCrypto
package import HallmarkVerifier

/// What it takes to open a deployment's keys.
package struct KeyringSettings: Sendable {
    /// The master secret, and then the new one if it is being replaced.
    let secrets: [MasterSecret]
    let tokenType: String
    let hsm: (any HSM)?
    let chains: [CertificateChain]
    private let testRootFingerprint: String?

    package init(
        secrets: [MasterSecret], roots: TrustRoots, tokenType: String = JWSType.token, hsm: (any HSM)? = nil,
        chains: [CertificateChain] = []
    ) {
        self.hsm = hsm
        self.chains = chains
        self.secrets = secrets
        self.tokenType = tokenType
        testRootFingerprint = roots.testRootFingerprint
    }

    /// Returns the store's deployment. A new store gets one, with its first signing key.
    package func deployment(in store: any AdminStore, at now: Date) async throws -> Deployment {
        guard let secret = secrets.first else { throw StartError("The service needs a master secret.") }
        // Only a new store needs the HSM here, so a replica can start and check tokens while the HSM is down.
        let stored = hsm == nil ? nil : try await store.deployment()
        let deployment: Deployment
        if let stored {
            deployment = stored
        } else {
            let firstKey = try await secret.seal(.wanted(from: hsm), signingFrom: now)
            deployment = try await store.establish(
                Deployment(testRootFingerprint: testRootFingerprint, signingKeys: [firstKey]))
        }
        guard !deployment.hasMoved else {
            throw StartError(
                "This database has been moved to PostgreSQL, and would accept replays. Set database to the new one.")
        }
        return deployment
    }

    /// Throws the error that a start with these settings would throw.
    package func requireOpens(_ deployment: Deployment) throws { _ = try Keyring(opening: deployment, with: self) }

    /// A key may have several chains while one is being renewed.
    func chain(for key: SigningKey) -> CertificateChain? {
        chains.filter { $0.point == key.point }.max { $0.expiresAt < $1.expiresAt }
    }

    func secret(thatOpens deployment: Deployment) throws -> MasterSecret {
        guard let first = deployment.signingKeys.first else {
            throw StartError("The database has no signing key. Restore it from a backup.")
        }
        guard let secret = secrets.first(where: { (try? $0.open(first)) != nil }) else {
            let sources = secrets.map(\.source).joined(separator: " or ")
            throw StartError(
                "The master secret in \(sources) is not the one that this database is encrypted with. "
                    + "Supply that one, or start afresh with another database.")
        }
        return secret
    }

    /// Without this check, emulated phones that enrolled in a test would count as genuine in production.
    func requireSameRoots(as deployment: Deployment) throws {
        guard deployment.testRootFingerprint != testRootFingerprint else { return }
        let fault =
            switch (deployment.testRootFingerprint, testRootFingerprint) {
            case (nil, _): "was made for Apple's roots, and will not open with --test-root. Leave that out"
            case (_, nil): "was made with --test-root, and will not open without it. Pass the same root"
            default: "was made with another --test-root. Pass that one"
            }
        throw StartError("This database \(fault), or start afresh with another database.")
    }
}
