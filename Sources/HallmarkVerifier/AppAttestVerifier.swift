public import Foundation
import HallmarkCrypto
public import HallmarkWire

/// Verifies one app's attestations, assertions and receipts by Apple's steps.
///
/// A result depends only on the bytes and the time given. The verifier stores nothing and contacts nobody, so
/// issuing challenges, refusing used ones, and keeping keys and counters are up to you. Share it between threads
/// freely.
public struct AppAttestVerifier: Sendable {
    /// The App ID prefix (usually the team ID), a dot, and the bundle ID.
    public let appID: String
    /// The environments whose keys are accepted.
    public let environments: Set<AppAttestEnvironment>
    /// The ways of signing that are accepted, where the OS reports one. By default: TestFlight and the App Store,
    /// and development signing if ``environments`` has `development`.
    public var categories: Set<ValidationCategory>
    /// Judges the app's `CFBundleVersion`, where the OS reports it. By default every version is accepted.
    public var acceptsBundleVersion: @Sendable (String) -> Bool = { _ in true }
    /// The requirements for receipts. By default, Apple's.
    public var receiptRule = ReceiptRule()

    /// Apple describes a receipt's App ID as starting with the team ID, which an older app's prefix may not be.
    package var teamID: String?

    let roots: TrustRoots
    package let appIDHash: Data

    /// Makes a verifier for one App ID, such as `ABCDE12345.com.example.app`.
    public init(appID: String, environments: Set<AppAttestEnvironment> = [.production], roots: TrustRoots = .apple) {
        self.appID = appID
        self.environments = environments
        self.roots = roots
        categories =
            environments.contains(.development) ? [.testFlight, .appStore, .development] : [.testFlight, .appStore]
        appIDHash = sha256(Data(appID.utf8))
    }

    /// Verifies what `attestKey` returned, and the receipt inside it.
    ///
    /// Do this once, on arrival: Apple's certificate may last only three days.
    /// - Throws: ``VerificationError`` for the first step that fails.
    public func verifyAttestation(
        _ attestation: Data, keyID: Data, clientDataHash: ClientDataHash, at now: Date
    ) throws -> AttestedKey {
        try verify(UnverifiedAttestation(parsing: attestation), keyID: keyID, clientDataHash: clientDataHash, at: now)
    }

    /// Verifies what `generateAssertion` returned, with Apple's rule that the counter must rise.
    ///
    /// Store the new counter in one atomic step with this check, or two copies of a request can both pass.
    /// - Throws: ``VerificationError`` for the first step that fails.
    public func verifyAssertion(
        _ assertion: Data, publicKey: Data, clientDataHash: ClientDataHash, previousCounter: UInt32
    ) throws -> VerifiedAssertion {
        try verify(
            UnverifiedAssertion(parsing: assertion), publicKey: publicKey, clientDataHash: clientDataHash,
            counter: .above(previousCounter))
    }

    /// Verifies what `generateAssertion` returned, with your own rule for the counter.
    ///
    /// Phones send requests in parallel, so counters can arrive out of order. `isCounterUnused` is asked only
    /// about a counter whose signature is good. Later steps may still refuse, so record it after this returns.
    /// - Throws: ``VerificationError`` for the first step that fails.
    public func verifyAssertion(
        _ assertion: Data, publicKey: Data, clientDataHash: ClientDataHash, isCounterUnused: (UInt32) -> Bool
    ) throws -> VerifiedAssertion {
        try withoutActuallyEscaping(isCounterUnused) { rule in
            try verify(
                UnverifiedAssertion(parsing: assertion), publicKey: publicKey, clientDataHash: clientDataHash,
                counter: .custom(rule))
        }
    }

    /// Verifies a receipt for a stored key, such as one that Apple's risk metric service returned.
    ///
    /// Do this once, on arrival: a stored receipt can outlive the certificate that signed it.
    /// - Throws: ``VerificationError`` with the code `receipt_invalid`, or `too_large`.
    public func verifyReceipt(_ receipt: Data, publicKey: Data, at now: Date) throws -> Receipt {
        var checks = try ReceiptChecks(receipt, publicKey: publicKey, leaf: nil, verifier: self, now: now)
        return try checks.verified()
    }

    package func verify(
        _ attestation: UnverifiedAttestation, keyID: Data, clientDataHash: ClientDataHash, at now: Date
    ) throws -> AttestedKey {
        var checks = AttestationChecks(
            attestation: attestation, keyID: keyID, clientDataHash: clientDataHash, verifier: self, now: now)
        var key = try checks.verified()
        do {
            var receiptChecks = try checks.receiptChecks()
            key.receipt = try receiptChecks.verified()
        } catch let error as VerificationError where !receiptRule.isRequired {
            key.receiptError = error
        }
        return key
    }

    /// Verifies an attestation and its receipt as of the time that Apple signed into the receipt. If this passes after
    /// a check at the current time has failed, the only fault was the time.
    package func verifyAsOfItsReceipt(
        _ attestation: UnverifiedAttestation, keyID: Data, clientDataHash: ClientDataHash
    ) -> Receipt? {
        guard let bytes = attestation.receipt else { return nil }
        guard let payload = try? ReceiptPayload(parsing: SignedMessage(ber: bytes).content) else { return nil }
        return try? verify(attestation, keyID: keyID, clientDataHash: clientDataHash, at: payload.createdAt.date)
            .receipt
    }

    /// Runs the attestation's steps without the receipt's, so that the benchmark can time them separately.
    package func verifyKey(
        in attestation: UnverifiedAttestation, keyID: Data, clientDataHash: ClientDataHash, at now: Date
    ) throws -> AttestedKey {
        var checks = AttestationChecks(
            attestation: attestation, keyID: keyID, clientDataHash: clientDataHash, verifier: self, now: now)
        return try checks.verified()
    }

    package func verify(
        _ assertion: UnverifiedAssertion, publicKey: Data, clientDataHash: ClientDataHash, counter: CounterRule
    ) throws -> VerifiedAssertion {
        var checks = AssertionChecks(
            assertion: assertion, publicKey: publicKey, clientDataHash: clientDataHash, counterRule: counter,
            verifier: self)
        return try checks.verified()
    }
}
