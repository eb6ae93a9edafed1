public import Foundation
import HallmarkWire

#if canImport(FoundationNetworking)
public import FoundationNetworking
#endif

extension Hallmark {
    /// The settings that have defaults.
    public struct Options: Sendable {
        /// An app group, through which the app, its App Clip and its extensions share one key.
        public var appGroup: String?
        /// Separates the keys of different backends of your own. A Hallmark service's keys are already separated by its
        /// URL.
        public var namespace = ""
        /// A secret that replaces App Attest in the Simulator. On a real device it is never read or sent.
        public var debugSecret: String?
        /// Whether to ask for a weaker DeviceCheck grant when App Attest is unsupported or the key budget is used up.
        public var fallsBackToDeviceCheck = false

        /// The seconds that a request waits for evidence. After that, the SDK keeps trying in the background.
        public var patience: TimeInterval = 5
        /// Whether a request with no evidence is sent anyway, for the server to decide. Otherwise the error is thrown.
        public var sendsWithoutEvidence = true
        /// Whether events go to the service in batches.
        public var sendsReports = true
        /// The session for your requests and for the service. The default one caches only in memory, because a
        /// disk cache would store each request's token.
        public var session: URLSession = .withoutDiskCache

        /// The sources of the self-protection signals that each renewal sends.
        public var signalSources: [any SignalSource] = [BuiltInSignals()]
        /// Supplies the remote configuration. By default the Hallmark service does, and your own backend gets fixed
        /// defaults.
        public var configurationProvider: (any ConfigurationProvider)?
        /// Provides App Attest and cryptography. By default DeviceCheck and CryptoKit do.
        public var platform: (any AttestationPlatform)?
        /// Holds keys and tokens. By default the Keychain (this device only, after first unlock), or with
        /// ``appGroup`` files in its container.
        public var keyStorage: (any ClientStorage)?
        /// Holds backoffs, the key budget, the rollout bucket and the configuration. By default these are files that
        /// are not backed up.
        public var stateStorage: (any ClientStorage)?
        /// Reports foreground state and grants background time. By default the system does.
        public var lifecycle: (any AppLifecycle)?

        package var app = AppInfo.current
        package var clock: any ClientClock = SystemClock()
        /// Returns a random number from 0 up to 1.
        package var random: @Sendable () -> Double = { .random(in: 0..<1) }
        package var transport: (any Transport)?
        package var locks: (any ProcessLocks)?

        /// Makes the defaults.
        public init() {}
    }
}
