import Foundation
import HallmarkWire

/// What `/v1/config` tells one app's SDKs.
struct SDKConfiguration: Sendable {
    /// Sets some of the configuration's fields.
    typealias Change = @Sendable (inout RemoteConfiguration) -> Void

    struct Override: Sendable {
        var osVersions: VersionSpan?
        var appVersions: VersionSpan?
        var change: Change
    }

    var base = RemoteConfiguration()
    /// A later override wins over an earlier one.
    var overrides: [Override] = []

    func configuration(osVersion: String?, appVersion: String?) -> RemoteConfiguration {
        func covers(_ span: VersionSpan?, _ reported: String?) -> Bool {
            guard let span else { return true }
            guard let reported else { return false }
            return span.contains(Version(reported: reported))
        }
        var configuration = base
        for override in overrides
        where covers(override.osVersions, osVersion) && covers(override.appVersions, appVersion) {
            override.change(&configuration)
        }
        configuration.jitterMinimum = min(configuration.jitterMinimum, configuration.jitterMaximum)
        return configuration
    }

    /// Whether some phones would be told to send no evidence.
    var turnsSomeOff: Bool {
        ([{ _ in }] + overrides.map(\.change)).contains { change in
            var configuration = base
            change(&configuration)
            return !configuration.isEnabled || configuration.rolloutPercent < 100
        }
    }
}
