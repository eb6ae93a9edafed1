package import Foundation
package import HallmarkCore
import HallmarkCrypto
import HallmarkDeviceCheck
package import HallmarkWire

/// Grants `device_check` tokens to phones that cannot use App Attest.
///
/// A device token proves a real phone and the team, but not the app. Such a token has no instance, and has its own
/// audience, so only a backend that asks for this kind accepts it.
package struct DeviceCheckGrantService: Sendable {
    private let decider: Decider
    private let issuer: TokenIssuer
    private let provider: AppAttestProvider
    private let apple: AppleGateway
    private let store: any AdmissionStore

    /// Apple does not say how long a device token lasts, so a used one is remembered for a year.
    private static let deviceTokenMemory: TimeInterval = 366 * 86_400

    package init(
        decider: Decider, issuer: TokenIssuer, provider: AppAttestProvider, apple: AppleGateway,
        store: any AdmissionStore
    ) {
        self.decider = decider
        self.issuer = issuer
        self.provider = provider
        self.apple = apple
        self.store = store
    }

    package func grant(_ body: Data, from source: RequestSource = RequestSource()) async -> Decision<Grant> {
        await decider.decide(.grant("device_check", on: .apple), from: source) { context in
            let request = try JSON.decode(DeviceCheckRequest.self, from: body, name: "The body")
            try request.validate()
            let appID = try grantingApp(withBundleID: request.bundleID, among: context.rules.apps)
            let flags = try context.policy.evaluate(request.device, of: appID, at: context.now).requireAllowed()
            try await apple.call(for: .grants, context) { try await $0.validate(deviceToken: request.deviceToken) }
            // The token is marked as used only after Apple accepts it, so an outage wastes no token and junk is never
            // stored.
            let digest = sha256(Data("device token".utf8) + request.deviceToken)
            guard try await store.spend(digest, until: context.now + Self.deviceTokenMemory) else {
                throw Problem(.replayed, "This device token has been used. Make a new one.")
            }
            return try await issuer.grant(
                .deviceCheck, to: InstanceID(keyID: randomBytes(32)), appID: appID, flags: flags, authKey: nil,
                at: context.now)
        }
    }

    private func grantingApp(withBundleID bundleID: String, among registry: AppRegistry) throws -> String {
        let apps = registry.apps(withBundleID: bundleID, on: .apple).compactMap {
            try? provider.verifier(forApp: $0.id).app
        }
        guard !apps.isEmpty else {
            throw Problem(.wrongApp, "bundle_id \(bundleID.quoted) is not in the service's apps.")
        }
        guard let app = apps.first(where: \.grantsByDeviceCheck) else {
            throw Problem(.methodNotAccepted, "This app does not set device_check_grants.")
        }
        return app.id
    }
}
