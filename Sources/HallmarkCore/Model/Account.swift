package import Foundation
package import HallmarkCrypto
import HallmarkWire

/// An account's name, with the keyed hash that stands for it in bans and in the audit trail.
package struct Account: Sendable {
    package let name: String
    package let hash: Data

    /// Counting an account's instances stops here.
    package static let countLimit = 1001

    init(_ name: String, key: SecretKey) throws {
        self.name = name
        hash = try key.tag(for: Data(utf8Of: name))
    }

    /// How the audit trail names the account.
    package var label: String { "account \(hash.prefix(8).hex)" }

    /// Puts the label in place of the name, wherever that is a whole word. An account may be called `11`.
    package func hidingName(in text: String) -> String {
        guard !text.contains(label) else { return text }
        let word = NSRegularExpression.escapedPattern(for: name)
        return text.replacingOccurrences(
            of: #"(?<![^\s"'“‘(<\[,;=])\#(word)(?=(['’]s)?["'”’)>\].:!?]*([\s,;]|$))"#, with: label,
            options: .regularExpression)
    }
}

/// What the store has read about the account that an admission links or vouches for.
package struct AccountStanding: Sendable {
    package var isBanned = false
    /// The instances that a backend has vouched for, up to ``Account/countLimit``.
    package var instances: [InstanceID] = []

    package init() {}
}
