import Foundation

/// One account's enrolled key, the key that is being enrolled, and the token.
struct KeyRecord: Sendable, Codable, Equatable {
    /// The enrolled key is kept until `pending` replaces it, even if it seems dead.
    var enrolled: Key?
    var pending: PendingKey?
    var token: CachedToken?

    private enum CodingKeys: String, CodingKey {
        case enrolled, pending, token
    }

    /// Changes the enrolled or pending key that has this ID. Returns nil if the key has been replaced meanwhile.
    mutating func changeKey<Result>(_ id: String, _ change: (inout Key) -> Result) -> Result? {
        if var key = enrolled, key.id == id {
            defer { enrolled = key }
            return change(&key)
        }
        guard var key = pending?.key else { return nil }
        guard key.id == id else { return nil }
        defer { pending?.key = key }
        return change(&key)
    }
}

struct PendingKey: Sendable, Codable, Equatable {
    var key: Key
    /// The app and OS version that made the key.
    let appVersion: String
    var clientData: Data?
    var clientDataLifetime: Period?
    var attestation: Data?

    private enum CodingKeys: String, CodingKey {
        case key, clientData, attestation
        case appVersion = "madeBy"
        case clientDataLifetime = "clientDataLife"
    }
}

struct Key: Sendable, Codable, Equatable {
    let id: String
    let instanceID: String
    let authKey: AuthKey
    /// The bundle ID of the extension that made the key, or nil if the app made it.
    let extensionID: String?
    var health = KeyHealth()

    private enum CodingKeys: String, CodingKey {
        case id, instanceID, authKey, extensionID
        case health = "doubts"
    }

    var withHealthReset: Key { Key(id: id, instanceID: instanceID, authKey: authKey, extensionID: extensionID) }

    var keyHash: String { String(instanceID.prefix(16)) }
}

struct CachedToken: Sendable, Codable, Equatable {
    let value: String
    let lifetime: Period
    let serverTime: Double?
    /// The app and OS version at the time of the grant. Guards check that version until the next renewal.
    let appVersion: String?

    private enum CodingKeys: String, CodingKey {
        case value, serverTime
        case lifetime = "life"
        case appVersion = "earnedBy"
    }

    /// The lifetime counts from before the request left, because the app may be suspended while the reply waits.
    /// The SDK cannot see when the app's own relying party sends its request, so `exchangeStart` is used for those.
    init(_ token: Hallmark.Token, exchangeStart: Date? = nil, dependencies: Dependencies) {
        let start = token.requestedAt ?? exchangeStart ?? dependencies.clock.now
        appVersion = dependencies.app.version
        value = token.value
        lifetime = Period(start: start, seconds: token.expiresIn.clamped(to: 0...1e7))
        serverTime = token.serverTime
    }

    /// Leaves a margin, so that the token does not expire while its request is in flight.
    func isUsable(at now: Date) -> Bool { lifetime.remaining(at: now) > min(30, lifetime.seconds / 10) }

    /// A backend may grant a token with no lifetime, for one use. Renewing that token again would not help.
    func isStale(at now: Date) -> Bool { lifetime.seconds > 0 && !isUsable(at: now) }

    /// Estimates the issuer's time in Unix seconds, even if the phone's clock is wrong.
    func issuerTime(at now: Date) -> Int64 {
        let time = serverTime.map { $0 + now.timeIntervalSince(lifetime.start) } ?? now.timeIntervalSince1970
        return Int64(time.clamped(to: 0...1e11))
    }
}
