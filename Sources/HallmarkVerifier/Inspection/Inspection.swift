package import Foundation
import HallmarkCrypto
import HallmarkWire

/// Each step for one piece of evidence, for a person to read.
///
/// Unlike the verifier, it continues after a failed step, and reports the validation category without judging it. It
/// never returns a trusted key.
package struct Inspection {
    package struct Line {
        package enum Outcome: Equatable {
            case passed
            case failed(VerificationError)
            /// The step does not apply, for this reason.
            case skipped(String)
        }

        /// The kind of evidence that the step is about.
        package let list: String
        package let number: String
        package let claim: String
        package let outcome: Outcome
    }

    package let kind: String
    package internal(set) var lines: [Line] = []
    /// The values in the evidence, in order. They can be trusted only if no step failed.
    package internal(set) var facts: [Fact] = []
    package internal(set) var causes: [LikelyCause] = []
    /// A name for the first failure that is more exact than its code. Only some Android steps have one.
    package internal(set) var reason: String?

    /// The error that the verifier would throw.
    package var failure: VerificationError? {
        for line in lines { if case .failed(let error) = line.outcome { return error } }
        return nil
    }

    /// Throws only if the case is incomplete or contradicts itself.
    package init(of item: EvidenceCase, roots: TrustRoots, now: Date) throws {
        kind = item.kind.rawValue
        guard let appID = item.appID, item.missingFields.isEmpty else {
            throw VerificationError(.malformed, "The case lacks \(item.missingFields.joined(separator: " and ")).")
        }
        if let data = item.clientData, let hash = item.clientDataHash, !ClientDataHash.exactly(hash).isHash(of: data) {
            throw VerificationError(.malformed, "client_data_hash is not the SHA-256 of client_data. Give only one.")
        }
        if let key = item.publicKey, let id = item.keyID, sha256(key) != id {
            throw VerificationError(.keyMismatch, "key_id is not the SHA-256 of public_key. Check which key is stored.")
        }
        let verifier = AppAttestVerifier(appID: appID, environments: [item.environment ?? .production], roots: roots)
        let hash = item.clientData.map(ClientDataHash.sha256) ?? .exactly(item.clientDataHash ?? Data())
        let time = item.at ?? now
        switch item.kind {
        case .attestation: inspectAttestation(item, hash: hash, verifier: verifier, at: time)
        case .assertion: inspectAssertion(item, hash: hash, verifier: verifier)
        case .receipt:
            inspectReceipt {
                try ReceiptChecks(
                    item.evidence, publicKey: item.publicKey ?? Data(), leaf: nil, verifier: verifier, now: time)
            }
        }
    }

    /// The App ID that the evidence states as text, unverified.
    package static func statedAppID(in item: EvidenceCase) -> String? {
        guard item.kind == .receipt else { return try? UnverifiedAttestation(parsing: item.evidence).leaf.statedAppID }
        return try? ReceiptPayload(parsing: SignedMessage(ber: item.evidence).content).appID
    }

    private mutating func inspectAttestation(
        _ item: EvidenceCase, hash: ClientDataHash, verifier: AppAttestVerifier, at time: Date
    ) {
        guard let attestation = read(.attestation, { try UnverifiedAttestation(parsing: item.evidence) }) else {
            return
        }
        let keyID = item.keyID ?? item.publicKey.map(sha256) ?? attestation.credential.id
        var checks = AttestationChecks(
            attestation: attestation, keyID: keyID, clientDataHash: hash.resolvingHex(by: attestation),
            verifier: verifier, now: time)
        let failed = run(&checks, as: .attestation) { step in
            switch step {
            case .macSecurity: attestation.isFromMac ? nil : "not a Mac"
            case .category: attestation.authenticatorData.categoryNote
            case .bundleVersion: attestation.authenticatorData.bundleVersionNote
            default: nil
            }
        }
        facts = Fact.all(in: attestation)
        causes = failed.compactMap { LikelyCause(of: $0, $1, in: attestation, item: item, verifier: verifier) }
        inspectReceipt(checks.receiptChecks)
    }

    private mutating func inspectAssertion(_ item: EvidenceCase, hash: ClientDataHash, verifier: AppAttestVerifier) {
        guard let assertion = read(.assertion, { try UnverifiedAssertion(parsing: item.evidence) }) else { return }
        let publicKey = item.publicKey ?? Data()
        var checks = AssertionChecks(
            assertion: assertion, publicKey: publicKey,
            clientDataHash: hash.resolvingHex(by: assertion, publicKey: publicKey),
            counterRule: .above(item.previousCounter ?? 0), verifier: verifier)
        let failed = run(&checks, as: .assertion) { step in
            switch step {
            case .category: assertion.authenticatorData.categoryNote
            case .bundleVersion: assertion.authenticatorData.bundleVersionNote
            default: nil
            }
        }
        let challenge = Line(
            list: kind, number: "6", claim: "The client data holds the challenge that was issued",
            outcome: .skipped("only your backend can tell"))
        lines.insert(challenge, at: lines.firstIndex { $0.number == AssertionStep.category.number } ?? lines.endIndex)
        facts = Fact.all(in: assertion.authenticatorData)
        causes = failed.compactMap { LikelyCause(of: $0.step, in: assertion, item: item, verifier: verifier) }
    }

    private mutating func inspectReceipt(_ makeChecks: () throws -> ReceiptChecks) {
        guard var checks = read(.receipt, makeChecks) else { return }
        let failed = run(&checks, as: .receipt) { _ in nil }
        guard let payload = try? checks.payload() else { return }
        facts += Fact.all(in: payload)
        // The receipt's time is exact, so the advice based on it replaces the advice based on the certificate.
        for cause in failed.compactMap({ LikelyCause(of: $0.step, in: payload) }) {
            if cause.fix?.field == "at" { causes.removeAll { $0.fix?.field == "at" } }
            if !causes.contains(where: { $0.fix?.field == cause.fix?.field }) { causes.append(cause) }
        }
    }

    private mutating func read<Value>(_ list: EvidenceKind, _ parse: () throws -> Value) -> Value? {
        read(list.rawValue, as: "The \(list.rawValue) has Apple's form", number: "", parse)
    }

    mutating func read<Value>(_ list: String, as claim: String, number: String, _ parse: () throws -> Value) -> Value? {
        let result = Result(catching: parse)
        lines.append(Line(list: list, number: number, claim: claim, outcome: Line.Outcome { _ = try result.get() }))
        return try? result.get()
    }

    private mutating func run<List: Checklist>(
        _ checks: inout List, as list: EvidenceKind, skipping reason: (List.Steps) -> String?
    ) -> [(step: List.Steps, error: VerificationError)] {
        List.Steps.allCases.compactMap { step in
            let outcome = reason(step).map(Line.Outcome.skipped) ?? Line.Outcome { try checks.check(step) }
            lines.append(Line(list: list.rawValue, number: step.number, claim: step.claim, outcome: outcome))
            guard case .failed(let error) = outcome else { return nil }
            return (step, error)
        }
    }
}

extension Inspection.Line.Outcome {
    init(of check: () throws -> Void) {
        do {
            try check()
            self = .passed
        } catch {
            self = .failed(error as? VerificationError ?? VerificationError(.internal, "\(error)"))
        }
    }
}

extension AuthenticatorData {
    fileprivate var categoryNote: String { note(on: extensions.build.category?.description) }

    fileprivate var bundleVersionNote: String { note(on: extensions.build.bundleVersion?.quoted) }

    private func note(on value: String?) -> String {
        guard let value else { return "none sent" }
        return extensionsAreTrusted ? "\(value); your choice" : "\(value), but the OS does not vouch for it"
    }
}
