import Foundation

/// The rollout bucket and the key budget, which all accounts in one installed copy of the app share.
struct InstallState: Sendable, Codable, Equatable {
    private struct Charge: Sendable, Codable, Equatable {
        let account: String
        let keyHash: String
        var time: Date

        private enum CodingKeys: String, CodingKey {
            case account, keyHash, time
        }
    }

    /// A random number from 0 up to 100, chosen once for each installed copy of the app.
    var rolloutBucket: Double?
    private var firstKeys: [Charge] = []
    private var laterKeys: [Charge] = []

    private enum CodingKeys: String, CodingKey {
        case rolloutBucket, firstKeys, laterKeys
    }

    private static let day: TimeInterval = 86_400
    private static let accountsRemembered = 100

    var keysCharged: Int { laterKeys.count }

    func hasCharged(keyHash: String) -> Bool { (firstKeys + laterKeys).contains { $0.keyHash == keyHash } }

    /// Returns the seconds until the account may have another key, or nil if it may have one now.
    mutating func waitForKey(account: String, perDay: Int, at now: Date) -> TimeInterval? {
        // After the clock is set back, a charge lasts one more day at most.
        for index in laterKeys.indices { laterKeys[index].time = min(laterKeys[index].time, now) }
        laterKeys.removeAll { now.timeIntervalSince($0.time) >= Self.day }
        guard firstKeys.contains(where: { $0.account == account }) else { return nil }
        guard laterKeys.count >= perDay else { return nil }
        return laterKeys.suffix(perDay).first.map { Self.day - now.timeIntervalSince($0.time) } ?? Self.day
    }

    /// Charges a key to the budget once, even if its attestation is retried. Returns the wait if the budget is used up.
    mutating func charge(keyHash: String, account: String, perDay: Int, at now: Date) -> TimeInterval? {
        if firstKeys.contains(where: { $0.keyHash == keyHash }) { return nil }
        // The charge is dated from the latest try, because the app may have been killed before earlier tries reached
        // Apple.
        laterKeys.removeAll { $0.keyHash == keyHash }
        if let wait = waitForKey(account: account, perDay: perDay, at: now) { return wait }
        let charge = Charge(account: account, keyHash: keyHash, time: now)
        if firstKeys.contains(where: { $0.account == account }) {
            laterKeys.append(charge)
        } else {
            firstKeys = firstKeys.suffix(Self.accountsRemembered - 1) + [charge]
        }
        return nil
    }
}
