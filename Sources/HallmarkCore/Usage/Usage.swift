import Foundation
import HallmarkWire

/// How much an instance has used the guards, by all replicas' counts. Times are Unix seconds.
package struct Usage: Sendable, Equatable {
    /// A new hour starts with the first request after the previous hour has ended.
    package var hourStartedAt: Int64 = 0
    /// Only accepted requests count here and in `networks`, so a forger cannot raise them.
    package var requests = 0
    package var networks: [Network] = []
    /// These three only bound what one instance can add to the database in an hour.
    package var refusedNetworks: [Network] = []
    package var storedGrants = 0
    package var storedFindings = 0
    /// By the guard's name.
    package var quotas: [String: QuotaWindow] = [:]

    package static let networkLimit = 256
    static let timelineLimit = 20

    package init() {}

    func requests(at now: Date) -> Int { isInHour(now.unixSeconds) ? requests : 0 }

    func networkCount(at now: Date) -> Int { isInHour(now.unixSeconds) ? networks.count : 0 }

    /// Forgets an hour that has ended, and with it the networks, which are personal data.
    mutating func forgetEndedHour(at time: Int64) {
        guard hourStartedAt != 0, !isInHour(time) else { return }
        let kept = quotas
        self = Usage()
        quotas = kept
    }

    mutating func startHourIfEnded(at time: Int64) {
        forgetEndedHour(at: time)
        if hourStartedAt == 0 { hourStartedAt = time }
    }

    /// Returns the network to store the request under, which is `unknown` once the hour has had too many.
    mutating func note(_ network: Network, isAdmitted: Bool) -> Network {
        if network == .unknown || networks.contains(network) { return network }
        if !isAdmitted, refusedNetworks.contains(network) { return network }
        guard (isAdmitted ? networks : refusedNetworks).count < Self.networkLimit else { return .unknown }
        if isAdmitted { networks.append(network) } else { refusedNetworks.append(network) }
        return network
    }

    private func isInHour(_ time: Int64) -> Bool { abs(time - hourStartedAt) < 3600 }
}

/// The requests that a guard has accepted since its quota's period began.
package struct QuotaWindow: Sendable, Equatable {
    package let startedAt: Int64
    package var used: Int

    package init(startedAt: Int64, used: Int) {
        self.startedAt = startedAt
        self.used = used
    }
}
