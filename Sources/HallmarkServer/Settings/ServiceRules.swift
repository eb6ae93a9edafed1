package import Foundation
package import HallmarkAndroid
package import HallmarkApple
package import HallmarkCore
package import HallmarkPKCS11
import HallmarkWire

/// The settings that the service's decisions depend on. Times are in seconds.
package struct ServiceRules: Sendable, Equatable {
    /// The first is the tokens' issuer.
    package var urls: [ServiceURL] = []
    package var apps: [AppleApp] = []
    package var androidApps: [AndroidAppSettings] = []
    package var guards = [Guard.defaultName: Guard(level: .token)]
    package var routes: [GuardRoute] = []
    package var apple = AppleRules()
    package var android = AndroidSettings()
    package var adminKey: AdminKey?
    package var tokenLifetime: TimeInterval = 3600
    /// The `typ` of new tokens.
    package var tokenType = JWSType.token
    /// How long a new signing key is published before it signs. Istio keeps a key set for 20 minutes.
    package var signingKeyLead: TimeInterval = 1800
    package var attestationWindow = AdmissionRules.longestAttestationWindow
    /// How far this machine's clock may be from Apple's before a receipt counts as bad.
    package var clockSkew: TimeInterval = 60
    package var reattestPerSecond = 20
    /// Signed requests a second. 0 means no limit.
    package var requestsPerInstance = 20
    /// An instance that has made no assertion for this long is deleted. 0 means never.
    package var idleDays = 400
    /// How long token-level guards go on when the database does not answer.
    package var outageGrace: TimeInterval = 0

    /// How long hourly activity and timelines are kept. 0 means that none is stored.
    package var activityDays = 30
    package var webhooks: [WebhookEndpoint] = []

    /// The apps that get client attestations, by App ID.
    package var oauthClients: [String: OAuthClient] = [:]
    package var signing: PKCS11Settings?
    /// Paths of PEM files, each with one signing key's chain.
    package var certificateFiles: [String] = []

    package var appIDs: [String] { apps.map(\.id) + androidApps.map(\.id) }

    package var policyScope: PolicyScope { PolicyScope(appIDs: appIDs, guards: guards) }

    package init() {}
}

extension Deployment {
    /// Refuses the settings that need a finalized database.
    func requireAllows(_ rules: ServiceRules) throws {
        if rules.tokenType != JWSType.token { try requireFinalized(for: "token_type \(rules.tokenType.quoted)") }
        if let app = rules.androidApps.first { try requireFinalized(for: "The Android app \(app.id)") }
        if !rules.oauthClients.isEmpty { try requireFinalized(for: "oauth_client_id") }
        if rules.signing != nil { try requireFinalized(for: "signing") }
    }
}
