package import Foundation
import HallmarkWire

/// The reply of `/v1/guards`: what a backend needs to check tokens itself, and to enforce as the service would.
package struct GuardList: Sendable, Encodable {
    private struct Entry: Sendable, Encodable {
        let level: String
        let apps: [String]
        let kinds: [String]
        let enforcement: Enforcement.Rule

        private enum CodingKeys: String, CodingKey { case level, apps, kinds, enforcement }
    }

    private let guards: [String: Entry]
    private let isUnderTestRoot: Bool
    /// A backend fetches the key set again when these change.
    private let keyIDs: [String]

    private enum CodingKeys: String, CodingKey {
        case guards
        case isUnderTestRoot = "test_root"
        case keyIDs = "key_ids"
    }

    package init(_ configured: [String: Guard], apps: AppRegistry, config: ConfigSnapshot, at now: Date) {
        keyIDs = config.keyring.verificationKeys.published(at: now).keys.compactMap(\.kid)
        isUnderTestRoot = config.keyring.isUnderTestRoot
        guards = configured.reduce(into: [:]) { entries, named in
            let (name, settings) = named
            entries[name] = Entry(
                level: settings.level.rawValue, apps: (settings.apps ?? apps.ids).sorted(),
                kinds: settings.kinds.map(\.rawValue).sorted(),
                enforcement: config.policy.enforcement(of: name, settings))
        }
    }
}
