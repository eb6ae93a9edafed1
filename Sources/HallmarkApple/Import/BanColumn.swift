import Foundation

/// A column that says, or may say, that a key is banned.
///
/// A revocation locks a user out, so only a clear ban is applied. A value that is unclear gets its row refused.
enum BanColumn: Equatable {
    /// Such as `revoked` or `banned_at`.
    case ban
    /// The field `not_revoked`.
    case invertedBan
    /// Such as `active`. When it is false, the key may be banned, or only replaced or signed out.
    case permission
    case status
    /// Such as `suspended`, `deleted_at` or `revocation_reason`.
    case possibleBan
    /// Such as `banned_until`. A ban that ends must not become a revocation.
    case endOfBan

    enum Meaning { case allowed, banned, unclear }

    private static let permissions = [
        "active", "activated", "enabled", "valid", "allowed", "trusted", "verified", "approved", "authorized",
        "authorised", "whitelisted", "allowlisted",
    ]
    private static let timeSuffixes = ["at", "on", "date", "time", "timestamp", "ts", "since", "atutc", "atms"]
    private static let endSuffixes = [
        "until", "till", "end", "ends", "endsat", "enddate", "expires", "expiresat", "expiry", "expiration", "liftedat",
    ]
    private static let opposites = ["unban", "unblock", "unlock", "unrevok", "unsuspend", "undelet"]
    private static let fragments = [
        "revok", "revoc", "banned", "block", "blacklist", "denylist", "denied", "disabl", "suspen", "deactivat",
        "inactive", "invalid", "compromis", "delet", "removed", "locked", "lockout", "fraudulent", "abus", "quarantin",
        "reject", "flagged", "archived", "clone", "untrusted", "leaked", "stolen", "frozen", "terminated", "barred",
    ]
    private static let shortStems = ["ban", "bans", "lock", "deny", "fraud", "expired", "lost", "retired", "killed"]

    init?(_ name: ColumnName) {
        let banStems =
            BanValue.banWords + ["ban", "block", "revoke", "revocation", "blacklist", "blocklist", "denylist"]
        let prefixes = ["is", "was", "key", "device", "date"]
        if name.isOne(of: banStems, after: prefixes, before: Self.timeSuffixes + ["flag"]) {
            self = .ban
        } else if name.isOne(of: Self.permissions, after: prefixes + ["user", "account"], before: ["flag"]) {
            self = .permission
        } else if Self.mentionsBan(name) {
            self.init(mentioningBan: name)
        } else if name.ends(withAnyOf: ["status", "state", "standing", "statusid"]) {
            self = .status
        } else {
            return nil
        }
    }

    private init(mentioningBan name: ColumnName) {
        let isOpposite = Self.opposites.contains { name.letters.contains($0) }
        let isNegated = name.words.contains("no") || name.words.contains("not") || name.letters.hasPrefix("not")
        if name.ends(withAnyOf: Self.endSuffixes) {
            self = .endOfBan
        } else if isOpposite {
            self = name.ends(withAnyOf: Self.timeSuffixes + ["by", "reason"]) ? .endOfBan : .permission
        } else {
            self = isNegated ? .permission : .possibleBan
        }
    }

    private static func mentionsBan(_ name: ColumnName) -> Bool {
        // Apple's fraud metric and a count of invalid attempts are not bans.
        guard !name.ends(withAnyOf: ["count", "attempts", "score", "metric", "receipt"]) else { return false }
        if fragments.contains(where: { name.letters.contains($0) }) { return true }
        if name.words.contains(where: shortStems.contains) { return true }
        return name.isOne(of: shortStems, after: ["is"], before: ["reason", "expires", "until"])
    }

    func meaning(of value: BanValue) -> Meaning {
        switch (self, value) {
        case (.ban, .empty), (.ban, .no): .allowed
        case (.ban, .yes), (.ban, .pastTime), (.ban, .banWord), (.ban, .doubtfulWord): .banned
        case (.invertedBan, .yes), (.invertedBan, .goodWord): .allowed
        case (.invertedBan, .no), (.invertedBan, .banWord), (.invertedBan, .doubtfulWord): .banned
        case (.permission, .yes), (.permission, .goodWord), (.permission, .pastTime): .allowed
        case (.status, .empty), (.status, .goodWord): .allowed
        case (.status, .banWord): .banned
        case (.possibleBan, .empty), (.possibleBan, .no), (.endOfBan, .empty), (.endOfBan, .no): .allowed
        default: .unclear
        }
    }
}
