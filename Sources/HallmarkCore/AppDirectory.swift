import Foundation
import HallmarkVerifier

/// The configured apps, each with its verifier.
struct AppDirectory: Sendable {
    struct Entry {
        let app: App
        let verifier: AppAttestVerifier
    }

    private let entries: [Entry]

    init(_ apps: [App], roots: TrustRoots) throws {
        guard !apps.isEmpty else { throw StartError("The service needs at least one app.") }
        entries = apps.map { app in
            var verifier = AppAttestVerifier(appID: app.id, environments: app.environments, roots: roots)
            verifier.categories.formUnion(app.extraCategories)
            return Entry(app: app, verifier: verifier)
        }
    }

    /// The app that the evidence names by its hash. Failing that any app, whose verifier will refuse the evidence
    /// at the proper step: a forged chain is `untrusted_chain` whatever app it names.
    func entry(for attestation: UnverifiedAttestation) -> Entry {
        entries.first { $0.verifier.appIDHash == attestation.appIDHash } ?? entries[0]
    }

    func entry(for enrolment: Enrolment) throws -> Entry {
        guard let entry = entries.first(where: { $0.app.id == enrolment.appID }) else {
            throw Problem(
                .wrongApp,
                "This key was enrolled for \(enrolment.appID.quoted), which is no longer in the service's apps.")
        }
        return entry
    }
}

extension AppDirectory.Entry {
    /// A TestFlight build inherits the key of the Xcode build that it replaced, and a new key mends that.
    func requireStillAccepted(_ enrolment: Enrolment) throws {
        let needed: Set<AppAttestEnvironment> =
            enrolment.isDevelopment ? [enrolment.environment, .development] : [.production]
        guard let refused = needed.subtracting(app.environments).first else { return }
        var problem = Problem(
            .wrongEnvironment, "This key is from \(refused), which the app no longer accepts. Attest a new key.")
        problem.action = .reattest
        throw problem
    }
}
