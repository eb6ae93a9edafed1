import Foundation
import HallmarkWire

/// Uses one account's keys, and keeps the record of how they behave.
final class KeyUser: Sendable {
    let account: String?
    let parts: Parts
    let record: Saved<KeyRecord>
    /// Apple does not say that counters keep their order when assertions overlap, so each waits for the last.
    private let lastAssertion = Locked<Task<Data, any Error>?>(nil)

    enum Deadline {
        static let local: TimeInterval = 10
        static let attestation: TimeInterval = 30
        static let relyingParty: TimeInterval = 45
    }

    init(account: String?, parts: Parts) {
        self.account = account
        self.parts = parts
        record = parts.keyRecord(of: account)
    }

    func lend(_ key: Key) -> AttestKey {
        AttestKey(
            id: key.id, authPublicKey: key.authKey.publicKey, account: account, instanceID: key.instanceID,
            makeAssertion: { try await self.assertion(by: key, over: $0) },
            makeSignature: { try self.signature(by: key.authKey, over: $0) },
            collectSignals: { await self.parts.signals.collectForSending() })
    }

    func signature(by key: AuthKey, over message: Data) throws -> Data {
        do { return try parts.platform.sign(message, with: key) } catch {
            throw parts.events.record(HallmarkError(error, at: .sign))
        }
    }

    func deviceToken() async throws -> Data {
        try await parts.events.run(.deviceToken, within: Deadline.local) {
            try await self.parts.platform.generateDeviceToken()
        }
    }

    /// One exchange with a relying party. If it says `retry` and names no wait, a new challenge is all that it needs.
    func exchange<Reply: Sendable>(
        _ stage: Hallmark.Stage, using key: Key, _ work: @escaping @Sendable (AttestKey) async throws -> Reply
    ) async throws -> Reply {
        func once() async throws -> Reply {
            try await parts.events.run(stage, keyHash: key.keyHash, within: Deadline.relyingParty) {
                try await work(self.lend(key))
            }
        }
        do { return try await once() } catch let error as HallmarkError
            where error.action == .retry && error.retryAfter == nil
        {
            return try await once()
        }
    }

    /// Takes note of a failure, and returns whether the key should now be replaced.
    func isCondemned(_ key: Key, by error: HallmarkError) throws -> Bool {
        try record.update { $0.changeKey(key.id) { $0.doubts.condemn(after: error, at: parts.clock.now) } } ?? false
    }

    func acquit(_ key: Key) {
        _ = try? record.update { $0.changeKey(key.id) { $0.doubts = Doubts() } }
    }

    private func assertion(by key: Key, over clientData: Data) async throws -> Data {
        let (platform, events) = (parts.platform, parts.events)
        let turn = lastAssertion.withLock { last in
            // The deadline covers the wait too, so one hung call frees all that queue behind it.
            let turn = Task { [previous = last] in
                try await events.run(.assert, keyHash: key.keyHash, within: Deadline.local) {
                    _ = await previous?.result
                    return try await platform.generateAssertion(key.id, clientDataHash: platform.sha256(clientData))
                }
            }
            last = turn
            return turn
        }
        return try await turn.value
    }
}
