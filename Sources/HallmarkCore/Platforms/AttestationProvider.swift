package import Foundation
package import HallmarkVerifier
package import HallmarkWire

/// Reads and verifies one platform's evidence. Everything else about a request is the same on every platform.
///
/// Parsing is separate from verifying, so that `malformed` comes before every other refusal.
package protocol AttestationProvider: Sendable {
    var apps: [App] { get }

    func parseAssertion(_ bytes: Data) throws -> any ParsedAssertion

    /// Throws if the app's settings no longer accept a key that enrolled earlier.
    func requireAccepted(_ enrolment: Enrolment) throws
}

/// A provider for the routes whose requests carry an attestation object, and an assertion beside it.
package protocol AttestationObjectProvider: AttestationProvider {
    func parseAttestation(_ bytes: Data) throws -> any ParsedAttestation
}

package protocol ParsedAttestation: Sendable {
    /// Verifies that the platform certified the claimed key, over the claimed hash, for one of the provider's apps.
    ///
    /// A fault that is not the phone's must throw `unavailable`, so that the phone keeps its key.
    func verify(_ claim: KeyClaim, at now: Date) async throws -> Attestation
}

package protocol ParsedAssertion: Sendable {
    /// Verifies the signature, and refuses a key of another provider's app. The store checks for a replay afterwards.
    func verify(by enrolment: Enrolment, over hash: ClientDataHash) async throws -> Assertion
}

/// What a request says about the key that it wants to enrol.
package struct KeyClaim: Sendable {
    /// Who issued the challenge that the attestation covers.
    package enum Source: Sendable {
        /// This service issued it, and the app has described its phone.
        case registration(challengeIssuedAt: Date, device: Device)
        /// A backend issued it, at a time that this service does not know.
        case backend(maximumAge: TimeInterval)
    }

    package let keyID: Data
    package let hash: ClientDataHash
    package let source: Source

    package init(keyID: Data, hash: ClientDataHash, source: Source) {
        self.keyID = keyID
        self.hash = hash
        self.source = source
    }
}

/// A verified attestation.
package struct Attestation: Sendable {
    package var enrolment: Enrolment
    /// A document to exchange with the platform later, in the background.
    package var receipt: StoredReceipt?
    package var certifiedOS: CertifiedOS?
    /// A note for the log about a fault that does not refuse the key.
    package var remark: String?
    /// The account in a registration's attested text.
    package var claimedAccount: String?

    package init(enrolment: Enrolment) { self.enrolment = enrolment }
}

/// The OS that a platform's certificate states.
package struct CertifiedOS: Sendable {
    /// As policy names it, such as `iOS`.
    let name: String
    let version: String

    package init(name: String, version: String) {
        self.name = name
        self.version = version
    }
}

/// A verified assertion.
package struct Assertion: Sendable {
    /// Nil on a platform with no counter. The store then remembers the challenge or the signed text instead.
    package let counter: UInt32?
    package let build: BuildAttributes

    package init(counter: UInt32?, build: BuildAttributes) {
        self.counter = counter
        self.build = build
    }
}
