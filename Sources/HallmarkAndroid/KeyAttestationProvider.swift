package import Foundation
package import HallmarkCore
package import HallmarkVerifier

/// Hardware key attestation, for the configured Android apps.
package final class KeyAttestationProvider: AttestationProvider {
    package let apps: [App]
    let verifier: KeyAttestationVerifier
    private let settings: [AndroidAppSettings]

    package init(apps: [AndroidAppSettings], roots: AndroidRoots) {
        let verified = apps.map {
            AndroidApp(packageName: $0.packageName, signers: $0.signers, developmentSigners: $0.developmentSigners)
        }
        verifier = KeyAttestationVerifier(apps: verified, roots: roots)
        settings = apps
        self.apps = apps.map { App(id: $0.id, bundleID: $0.packageName, requiresAuthKey: true) }
    }

    package func parseAssertion(_ bytes: Data) -> any ParsedAssertion { KeySignature(bytes: bytes) }

    /// An update may have moved the instance to a signer that is still listed, so the refusal asks for a new key.
    package func requireAccepted(_ enrolment: Enrolment) throws {
        let app = try app(withID: enrolment.appID)
        guard let attributes = enrolment.attributes.android else { throw Problem.unknownApp(enrolment.appID) }
        let listed = attributes.isDevelopment ? app.developmentSigners : app.signers
        if listed.contains(attributes.signer) { return }
        var problem = Problem(
            .wrongApp,
            "This key is from a build signed by \(attributes.signer.hex), which the app no longer accepts. Attest a new key."
        )
        problem.action = .reattest
        throw problem
    }

    func app(withID id: String) throws -> AndroidAppSettings {
        guard let app = settings.first(where: { $0.id == id }) else { throw Problem.unknownApp(id) }
        return app
    }
}
