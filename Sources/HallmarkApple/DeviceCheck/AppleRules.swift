package import Foundation
package import HallmarkDeviceCheck

/// How the service calls Apple.
package struct AppleRules: Sendable, Equatable {
    /// With no key, the service never calls Apple.
    package var key: AppleKey?
    /// The environment for DeviceCheck calls. A receipt goes to the environment of its own key.
    package var environment = AppAttestEnvironment.production
    package var standIn: URL?
    /// DeviceCheck calls on each replica: this many for backends, and as many again for apps' grants.
    package var callsPerSecond = 50
    /// The limit for all replicas together.
    package var receiptsPerSecond = 10
    /// Whether claims skip the lock on writes. Two claims for one phone may then both succeed.
    package var allowsParallelClaims = false

    package init() {}

    package func client(clock: @escaping @Sendable () -> Date, transport: (any AppleTransport)? = nil)
        -> DeviceCheckClient?
    {
        var options = DeviceCheckClient.Options()
        options.standIn = standIn
        options.clock = clock
        options.transport = transport
        return key.map { DeviceCheckClient(key: $0, environment: environment, options: options) }
    }
}
