import Foundation
package import HallmarkCore
import HallmarkCrypto
import HallmarkVerifier
package import HallmarkWire

/// Turns the rows of one export into keys, and stores them.
package struct Importer {
    package private(set) var columns: ImportColumns
    private let session: AdminSession
    private let reader: any InstanceReader
    private let provider: AppAttestProvider
    private let sharedClock: SharedClock
    /// Nil unless nothing may be written.
    private var dryRun: DryRun?
    private var notes: [ImportNote] = []
    private var hasStoredBans = false

    package init(
        session: AdminSession, reader: any InstanceReader, provider: AppAttestProvider, sharedClock: SharedClock,
        columns: ImportColumns, isDryRun: Bool
    ) {
        self.session = session
        self.reader = reader
        self.provider = provider
        self.sharedClock = sharedClock
        self.columns = columns
        dryRun = isDryRun ? DryRun() : nil
    }

    /// Reads and verifies one row, and stores nothing. A refused row gives a key with a refusal, so that its counter
    /// and its ban still count. This throws only if such a row does not even name its key.
    package mutating func key(from row: ImportRow) throws(Problem) -> ImportedKey {
        // If this machine's clock is behind, a key dated by it could be deleted as idle at once.
        let now = sharedClock.latest
        let mapped = MappedRow(row, columns: &columns, at: now)
        var verifier = RowVerifier(row: mapped, provider: provider, policy: session.config.lastKnown.policy)
        defer { notes += mapped.notes + verifier.notes }
        var key: ImportedKey
        do {
            if let fault = mapped.faults.first { throw fault }
            key = try verifier.verifiedKey(at: now)
            key.account = try mapped.account(columns: columns, isCSV: row.isCSV)
        } catch {
            key = try Self.refusedKey(in: mapped, for: Problem(refusing: error), at: now)
        }
        if case .banned = mapped.ban {
            key.ban = AuditEntry(
                time: now, actor: session.caller.label, action: "revoke instance", subject: key.id.keyHash)
        }
        return key
    }

    /// Stores the keys in one transaction, unless this is a dry run.
    package mutating func take(_ keys: [ImportedKey]) async throws -> [ImportedKey.Outcome] {
        let reader = reader
        guard let outcomes = try await dryRun?.take(keys, reading: reader) else {
            if keys.contains(where: { $0.ban != nil }) { hasStoredBans = true }
            let outcomes = try await session.store.take(keys)
            try await revokeThoseOfBannedAccounts(keys)
            return outcomes
        }
        if dryRun?.hasForgotten == true { notes.append(.dryRunIsFull) }
        return outcomes
    }

    private mutating func revokeThoseOfBannedAccounts(_ keys: [ImportedKey]) async throws {
        for key in keys {
            guard let name = key.account, let account = try await session.bannedAccount(named: name) else { continue }
            guard try await reader.instance(key.id)?.account == account.name else { continue }
            try await session.apply(
                .revokeForBan(key.id), as: "revoke instance", to: key.id.keyHash, reason: "\(account.label) was banned")
            hasStoredBans = true
        }
    }

    /// Returns once the bans so far count on every replica.
    package func waitForReplicas() async throws {
        if hasStoredBans { try await session.waitForReplicas() }
    }

    /// Returns the notes since the last call, with repeats.
    package mutating func takeNotes() -> [ImportNote] {
        defer { notes = [] }
        return notes
    }

    /// Adds an entry to the audit trail.
    package func record(_ event: String, of subject: String) async throws {
        guard dryRun == nil else { return }
        try await session.apply(.recordOnly, as: event, to: subject)
    }

    private static func refusedKey(in row: MappedRow, for refusal: Problem, at now: Date) throws(Problem) -> ImportedKey
    {
        let fields = row.fields
        guard let keyID = statedKeyID(in: fields) else {
            guard case .banned(let column) = row.ban else { throw refusal }
            throw Problem(refusal.code, "\(refusal.detail) The ban in \(column.quoted) is not applied.")
        }
        let counter = (try? fields.counter("counter")) ?? 0
        return ImportedKey(id: InstanceID(keyID: keyID), refusal: refusal, counter: counter, time: now)
    }

    /// The public key comes first, since it is what the old system checked assertions against.
    private static func statedKeyID(in fields: CaseFields) -> Data? {
        if let point = try? fields.bytes(.publicKey) { return sha256(point) }
        if let keyID = try? fields.bytes(.keyID), keyID.count == 32 { return keyID }
        guard let attestation = try? fields.bytes(.attestation) else { return nil }
        return try? UnverifiedAttestation(parsing: attestation).statedKeyID
    }
}

extension Problem {
    fileprivate init(refusing error: any Error) {
        switch error {
        case let problem as Problem: self = problem
        case let refusal as VerificationError: self.init(refusal.code, refusal.reason)
        default: self.init(.internal, "\(error)")
        }
    }
}
