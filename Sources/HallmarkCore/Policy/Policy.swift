import Foundation
import HallmarkCrypto
import HallmarkWire

/// A parsed policy: the rules that operators change while the service runs. It is a class because it is large.
package final class Policy: Sendable {
    /// The rules for one app, or for any app with no section of its own.
    struct Section: Sendable {
        /// Each key is a ``SystemName``.
        var minimumOSVersions: [String: Version] = [:]
        var minimumAppVersion: Version?
        var requiresCertifiedOS = false
        /// An app's own classes have a separate index, so that all apps can use one index of the shared classes.
        var classesWithNoFix: [ClassIndex] = []
        var classesWithFix: [ClassIndex] = []
        var classesWithPatch: [ClassIndex] = []
        var android = AndroidRules()
        var thresholds = Thresholds()
        /// The keys are findings. `signal:*` stands for any signal that is not named.
        var outcomes: [String: PolicyOutcome] = [:]
        var sdk = SDKConfiguration()
    }

    struct Thresholds: Sendable {
        var riskMetric = 20
        var assertionsPerHour = 3600
        var counterJump = 10_000
        var factsAgeDays = 30
        var requestsPerHour = 7200
        var networksPerHour = 20
        var instancesPerAccount = 10
    }

    let shared: Section
    /// The shared rules, without those on versions that name no OS. Those mean Apple's apps.
    let sharedByAndroid: Section
    let apps: [String: Section]
    let guards: [String: GuardPolicy]
    /// The reason why each key is listed, by the key's hash.
    let leakedKeys: [Data: String]

    /// The defaults.
    package convenience init() {
        self.init(shared: Section(), sharedByAndroid: Section(), apps: [:], guards: [:], leakedKeys: [:])
    }

    init(
        shared: Section, sharedByAndroid: Section, apps: [String: Section], guards: [String: GuardPolicy],
        leakedKeys: [Data: String]
    ) {
        self.shared = shared
        self.sharedByAndroid = sharedByAndroid
        self.apps = apps
        self.guards = guards
        self.leakedKeys = leakedKeys
    }

    /// Without a `platform`, the app's ID gives it.
    func section(for appID: String?, on platform: Platform? = nil) -> Section {
        if let appID, let own = apps[appID] { return own }
        return platform ?? appID.map(Platform.init(appID:)) == .android ? sharedByAndroid : shared
    }

    var modelPatterns: Set<String> {
        let indexes = ([shared] + apps.values).flatMap { $0.classesWithNoFix + $0.classesWithFix + $0.classesWithPatch }
        return Set(indexes.flatMap(\.patterns))
    }

    /// Why a key in this enrolment's chain is listed, if one is.
    package func leak(in enrolment: Enrolment) -> String? {
        for hash in enrolment.chainKeyHashes { if let reason = leakedKeys[hash] { return reason } }
        guard case .android(let attributes) = enrolment.attributes else { return nil }
        return attributes.facts.laterChain?.keyHashes.compactMap { leakedKeys[$0] }.first
    }

    package func requireNotLeaked(_ enrolment: Enrolment) throws {
        guard leak(in: enrolment) == nil else {
            throw Problem(.leakedKey, "This key, or one that certified it, is listed as leaked. It cannot be used.")
        }
    }
}
