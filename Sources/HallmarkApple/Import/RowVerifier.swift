import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkVerifier

/// Checks the key in one row of an import: by its attestation if it has one. A key without one is trusted.
struct RowVerifier {
    private let row: MappedRow
    private let fields: CaseFields
    private let provider: AppAttestProvider
    private let policy: Policy
    private(set) var notes: [ImportNote] = []

    init(row: MappedRow, provider: AppAttestProvider, policy: Policy) {
        self.row = row
        fields = row.fields
        self.provider = provider
        self.policy = policy
    }

    mutating func verifiedKey(at now: Date) throws -> ImportedKey {
        guard let counter = try fields.counter("counter") else {
            throw Problem(.malformed, "The row needs a counter: the last one that was accepted, or 0.")
        }
        guard let appID = try fields.read("app_id", "text", { $0 }) else {
            throw Problem(.malformed, "The row needs an app_id.")
        }
        let verifier = try provider.verifier(forApp: appID)
        let attested = fields.has("attestation") ? try verifyAttestation(for: verifier) : nil
        let enrolment = try attested?.enrolment ?? bareEnrolment(for: verifier, at: now)
        try policy.requireNotLeaked(enrolment)
        var key = ImportedKey(
            id: InstanceID(keyID: sha256(enrolment.publicKey)), enrolment: enrolment, counter: counter, time: now)
        key.receipt = newestReceipt(besides: attested?.receipt, of: enrolment, verifier).map(StoredReceipt.init)
        return key
    }

    private mutating func verifyAttestation(for verifier: AppVerifier) throws -> (
        enrolment: Enrolment, receipt: Receipt?
    ) {
        guard let evidence = try fields.bytes(.attestation), let keyID = try keyID(of: fields.bytes(.publicKey)),
            let at = try fields.time("at"), let hash = try signedHash()
        else {
            throw Problem(
                .malformed, "An attestation needs key_id, at (when it was made), and client_data or client_data_hash.")
        }
        if case .string(let text) = row.cells[.at]?.value, Date.lacksZone(text) { notes.append(.timeWithoutZone) }
        let attestation = try UnverifiedAttestation(parsing: evidence)
        let verified: (key: AttestedKey, attributes: AppleAttributes)
        do {
            verified = try verifier.verify(
                attestation, keyID: keyID, over: hash.resolvingHex(by: attestation),
                receiptAge: AdmissionRules.longestAttestationWindow, clockSkew: AdmissionRules.longestAttestationWindow,
                at: at)
        } catch let error as VerificationError where error.code == .nonceMismatch && !fields.has("client_data_hash") {
            throw Problem(error.code, "\(error.reason) client_data must be base64, or hex after \\x.")
        }
        let environment = verified.attributes.environment
        guard try fields.environment() ?? environment == environment else {
            throw Problem(.wrongEnvironment, "The attestation is from \(environment), and the row says otherwise.")
        }
        return (verifier.enrolment(of: verified.key, verified.attributes, at: at), verified.key.receipt)
    }

    private mutating func signedHash() throws -> ClientDataHash? {
        guard let hash = try fields.bytes(.clientDataHash) else {
            return try fields.bytes(.clientData).map(ClientDataHash.sha256)
        }
        noteNotNeeded([.clientData])
        return .exactly(hash)
    }

    private mutating func bareEnrolment(for verifier: AppVerifier, at now: Date) throws -> Enrolment {
        guard let point = try fields.bytes(.publicKey), let environment = try fields.environment() else {
            throw Problem(.malformed, "The row needs an attestation, or else a public_key and its environment.")
        }
        _ = try keyID(of: point)
        guard verifier.app.environments.contains(environment) else {
            throw Problem(
                .wrongEnvironment, "The key is from \(environment), which is not among the app's environments.")
        }
        noteNotNeeded([.at, .clientData, .clientDataHash])
        return Enrolment(
            appID: verifier.app.id, publicKey: point,
            chainKeyHashes: [sha256(PublicKey.infoPrefix + point)], time: now,
            attributes: .apple(AppleAttributes(environment: environment)))
    }

    /// Throws if the row's key ID is that of another public key.
    private func keyID(of point: Data?) throws -> Data? {
        let stated = try fields.bytes(.keyID)
        guard let point else { return stated }
        guard stated == nil || stated == sha256(point) else {
            throw Problem(.keyMismatch, "key_id is not the SHA-256 of public_key, so they are of different keys.")
        }
        return sha256(point)
    }

    /// A backend that asks Apple for risk metrics holds a newer receipt than the attestation does.
    private mutating func newestReceipt(besides own: Receipt?, of enrolment: Enrolment, _ verifier: AppVerifier)
        -> Receipt?
    {
        do {
            guard let bytes = try fields.bytes(.receipt), bytes != own?.bytes else { return own }
            let stored = try verifier.base.verify(storedReceipt: bytes, publicKey: enrolment.publicKey)
            return [own, stored].compactMap { $0 }.max { $0.createdAt < $1.createdAt }
        } catch {
            // A key works without a receipt.
            notes.append(.badReceipt)
            return own
        }
    }

    private mutating func noteNotNeeded(_ unused: [ImportField]) {
        notes += unused.compactMap { row.cells[$0] }.map { .notNeeded(column: $0.column) }
    }
}
