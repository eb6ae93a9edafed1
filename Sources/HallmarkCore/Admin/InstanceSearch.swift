package import Foundation
package import HallmarkWire

/// The filters of a search. An instance must match all that are set.
package struct InstanceSearch: Sendable {
    package var account: String?
    /// A network from which a request of the instance was accepted, in the stored activity.
    package var network: Network?
    package var status: InstanceSummary.Status?
    package var finding: String?
    package var platform: Platform?
    /// The app reports these three. Android's certified model and OS match too. The version `18` also matches 18.1.
    package var model: String?
    package var osVersion: String?
    package var appVersion: String?
    package var enrolledAfter = Date.distantPast
    package var enrolledBefore = Date.distantFuture
    package var seenAfter = Date.distantPast
    package var seenBefore = Date.distantFuture
    package var revokedAfter: Date?
    package var revokedBefore: Date?

    package init(account: String? = nil, network: Network? = nil) {
        self.account = account
        self.network = network
    }

    package var needsFindings: Bool { finding != nil || status == .flagged || status == .denied }

    package var findsOnlyRevoked: Bool { status == .revoked || revokedAfter != nil || revokedBefore != nil }

    func validate() throws {
        try account?.validateAsLabel("account", limit: Limits.account)
        for (name, text) in ["finding": finding, "model": model, "os_version": osVersion, "app_version": appVersion] {
            try text?.validateAsLabel(name, limit: 128)
        }
        guard status != .deleted else { throw Problem(.malformed, "A search cannot list deleted instances.") }
        guard let finding, !finding.hasPrefix(Finding.signalPrefix) else { return }
        let refusals = [ErrorCode.leakedKey, .wrongApp, .wrongEnvironment, .wrongCategory].map(\.rawValue)
        let names = Finding.Kind.fixedNames + refusals
        guard names.contains(finding) else {
            throw Problem(
                .malformed, "There is no finding \(finding.quoted). \(Spelling.advice(for: finding, among: names))")
        }
    }

    /// The store has applied `account` and `network` already.
    func matches(_ instance: InstanceSummary) -> Bool {
        if let status, instance.status != status { return false }
        if let finding, !instance.searchableFindings.contains(finding) { return false }
        if let platform, instance.platform != platform { return false }
        let models = [instance.device?.model, instance.android?.model]
        if let model, !models.contains(where: { $0?.lowercased() == model.lowercased() }) { return false }
        let systems = [instance.device?.osVersion, instance.android?.osVersion]
        if let osVersion, !systems.contains(where: { Self.version($0, startsWith: osVersion) }) { return false }
        if let revokedAfter, instance.revokedAt ?? .distantPast < revokedAfter { return false }
        if let revokedBefore, instance.revokedAt ?? .distantFuture >= revokedBefore { return false }
        if let appVersion, !Self.version(instance.device?.appVersion, startsWith: appVersion) { return false }
        guard let enrolledAt = instance.enrolledAt, enrolledAt >= enrolledAfter, enrolledAt < enrolledBefore else {
            return false
        }
        guard let seenAt = instance.lastSeenAt else { return false }
        return seenAt >= seenAfter && seenAt < seenBefore
    }

    private static func version(_ version: String?, startsWith start: String) -> Bool {
        version == start || version?.hasPrefix(start + ".") == true
    }
}
