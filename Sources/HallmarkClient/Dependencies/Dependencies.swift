import Foundation
import HallmarkWire

/// Everything that a coordinator depends on, from the options or the defaults.
struct Dependencies: Sendable {
    let options: Hallmark.Options
    let platform: any AttestationPlatform
    let lifecycle: any AppLifecycle
    let locks: any ProcessLocks
    let events: EventLog
    let signals: SignalCollector
    let configuration: ConfigurationCache
    let attestationParty: any AttestationRelyingParty
    let renewal: Renewal?
    /// The connection to the Hallmark service, or nil if the app uses its own backend.
    let service: ServiceConnection?
    let reporter: Reporter?

    private let keyStorage: any ClientStorage
    private let legacyKeyStorage: (any ClientStorage)?
    private let stateStorage: any ClientStorage
    private let scope: String

    var clock: any ClientClock { options.clock }
    var app: AppInfo { options.app }

    /// Returns nil on a system with no App Attest, such as Linux.
    init?(backend: Backend, options: Hallmark.Options, events: EventLog) {
        guard let platform = options.platform ?? Defaults.platform else { return nil }
        let files = FileStorage { try Defaults.folder(appGroup: options.appGroup) }
        self.options = options
        self.platform = platform
        self.events = events
        let keychain = Defaults.keychain(for: options)
        keyStorage = options.keyStorage ?? keychain?.current ?? files
        legacyKeyStorage = keychain?.legacy
        stateStorage = options.stateStorage ?? files
        lifecycle = options.lifecycle ?? Defaults.lifecycle(isExtension: options.app.isExtension)
        let baseLocks = options.locks ?? files
        locks = options.appGroup == nil ? baseLocks : AppGroupLocks(base: baseLocks, lifecycle: lifecycle)
        signals = SignalCollector(sources: options.signalSources, clock: options.clock)

        switch backend {
        case .service(let url):
            let connection = ServiceConnection(url: url, options: options)
            service = connection
            attestationParty = connection
            renewal = { try await connection.exchange(using: $0) }
        case .own(let party, let renew):
            service = nil
            attestationParty = party
            renewal = renew
        case .stub:
            return nil
        }
        scope = "\(service?.name ?? "")\n\(options.namespace)"
        // An App Clip or extension has its own bundle ID and version, so it must not overwrite the app's copy.
        let isFullApp = options.app.bundleID == options.app.hostBundleID
        let owner = isFullApp ? scope : "\(scope)\n\(options.app.bundleID)"
        let saved = Saved<ConfigurationCache.Entry?>(
            name: Self.name("configuration", of: owner, platform), storage: stateStorage, locks: locks, events: events,
            initial: nil)
        let configuration = ConfigurationCache(
            provider: options.configurationProvider ?? service, saved: saved, version: options.app.version,
            events: events)
        self.configuration = configuration
        reporter =
            options.sendsReports
            ? service.map { Reporter(service: $0, configuration: configuration, events: events) } : nil
    }

    /// The key budget protects the phone's risk metric, so all of an app's backends share it.
    var installState: Saved<InstallState> {
        Saved(name: "install", storage: stateStorage, locks: locks, events: events, initial: InstallState())
    }

    func keyRecord(of account: String?) -> Saved<KeyRecord> {
        Saved(name: name("key", of: account), storage: keyStorage, locks: locks, events: events, initial: KeyRecord())
    }

    func serverKeys(of account: String?) -> Saved<[String: ServerKeys.Entry]> {
        Saved(name: name("servers", of: account), storage: keyStorage, locks: locks, events: events, initial: [:])
    }

    /// Returns nil unless keys are in the default Keychain storage.
    func keychainMigration(of account: String?) -> KeychainMigration? {
        guard let legacyKeyStorage else { return nil }
        return KeychainMigration(
            legacyRecord: Saved(
                name: name("key", of: account), storage: legacyKeyStorage, locks: locks, events: events,
                initial: KeyRecord()),
            isForgotten: Saved(
                name: name("forgotten", of: account), storage: keyStorage, locks: locks, events: events, initial: false)
        )
    }

    /// Extensions have their own backoff, so that their failures do not delay the app.
    func backoff(of account: String?) -> Saved<Backoff?> {
        var kind = "wait"
        if app.isExtension { kind = app.isAttestingExtension ? "attesting-extension-wait" : "extension-wait" }
        return Saved(name: name(kind, of: account), storage: stateStorage, locks: locks, events: events, initial: nil)
    }

    private func name(_ kind: String, of account: String?) -> String {
        Self.name(kind, of: scope + (account.map { "\n" + $0 } ?? ""), platform)
    }

    /// These names are part of the saved format.
    private static func name(_ kind: String, of owner: String, _ platform: any AttestationPlatform) -> String {
        "\(kind)-\(platform.sha256(Data(owner.utf8)).prefix(16).hex)"
    }
}
