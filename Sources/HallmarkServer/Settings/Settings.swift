import Foundation
import HallmarkApple
package import HallmarkCore
package import HallmarkHTTP
package import HallmarkStorage
import HallmarkWire

/// The settings of one deployment.
package struct Settings: Sendable, Equatable {
    /// With no `urls`, the service answers to its listen address.
    package var rules = ServiceRules()
    package var listen = ListenAddress(host: "127.0.0.1", port: 8080)
    package var privateListen = ListenAddress(host: "127.0.0.1", port: 8081)
    package var dataFolder = "hallmark-data"
    /// If this is set, the data folder is not used.
    package var database: PostgresURL?
    package var secret: Secret?
    package var secretFile: String?
    package var newSecret: Secret?
    package var newSecretFile: String?
    package var tlsCertificateFile: String?
    package var tlsKeyFile: String?
    package var usesTLSPrivately = false
    package var requestsPerAddress = 200
    package var drainSeconds = 0
    package var keepAliveSeconds = HTTPLimits.defaultIdleSeconds
    package var maxConnections = HTTPLimits.defaultConnections
    package var trustedProxies: [IPRange] = []
    /// One sentence for each setting that was given and has no effect.
    package var warnings: [String] = []

    var apple = AppleSettings()

    package init() {}

    package static let databaseForm =
        "like postgresql://user@host:5432/name, with any @ or / in a password percent-encoded"

    /// Commands that only talk to a service need no apps.
    package func requireApps() throws {
        guard !rules.appIDs.isEmpty else {
            throw SettingError("No app is set. Pass --app ABCDE12345.com.example.app, or list apps in a settings file.")
        }
        let ids = rules.appIDs
        for (name, item) in rules.guards.sorted(by: { $0.key < $1.key }) {
            guard let stranger = item.apps?.subtracting(ids).min() else { continue }
            throw SettingError(
                "guards.\(name).apps: \(stranger) is not in apps. \(Spelling.advice(for: stranger, among: ids))")
        }
    }

    func validate() throws {
        guard (tlsCertificateFile == nil) == (tlsKeyFile == nil), tlsKeyFile != nil || !usesTLSPrivately else {
            throw SettingError("TLS needs both tls_certificate and tls_key.")
        }
        guard listen != privateListen || listen.port == 0 else {
            throw SettingError("listen and private_listen are both \(listen). Give one of them another port.")
        }
    }
}
