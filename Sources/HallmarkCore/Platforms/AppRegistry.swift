import Foundation
package import HallmarkWire

/// Finds an app and its provider.
package final class AppRegistry: Sendable {
    /// Apple's apps and then Android's, each in the order of the settings.
    package let all: [App]
    package let ids: Set<String>
    let apple: any AttestationObjectProvider
    private let android: any AttestationProvider
    private let entries: [String: (app: App, provider: any AttestationProvider)]

    package init(apple: any AttestationObjectProvider, android: any AttestationProvider) throws {
        self.apple = apple
        self.android = android
        let providers: [any AttestationProvider] = [apple, android]
        all = providers.flatMap(\.apps)
        guard !all.isEmpty else { throw StartError("The service needs at least one app.") }
        ids = Set(all.map(\.id))
        let pairs = providers.flatMap { provider in provider.apps.map { ($0.id, (app: $0, provider: provider)) } }
        entries = Dictionary(pairs) { first, _ in first }
    }

    func provider(for platform: Platform) -> any AttestationProvider {
        switch platform {
        case .apple: apple
        case .android: android
        }
    }

    func app(of enrolment: Enrolment) throws -> App { try entry(of: enrolment).app }

    /// Throws if the key's app is no longer served, or no longer accepts such a key.
    func requireAccepted(_ enrolment: Enrolment) throws { try entry(of: enrolment).provider.requireAccepted(enrolment) }

    /// On Apple's platforms, an extension has its app's bundle ID, a dot and a suffix, so the longest listed prefix is
    /// used. An app that has moved between teams is listed more than once.
    package func apps(withBundleID bundleID: String, on platform: Platform) -> [App] {
        let owners = provider(for: platform).apps.filter { app in
            bundleID == app.bundleID || (platform == .apple && bundleID.hasPrefix("\(app.bundleID)."))
        }
        let longest = owners.map(\.bundleID.count).max()
        return owners.filter { $0.bundleID.count == longest }
    }

    private func entry(of enrolment: Enrolment) throws -> (app: App, provider: any AttestationProvider) {
        guard let entry = entries[enrolment.appID] else { throw Problem.unknownApp(enrolment.appID) }
        return entry
    }
}

extension Problem {
    package static func unknownApp(_ id: String) -> Problem {
        Problem(.wrongApp, "This instance belongs to \(id.quoted), which is not in the service's apps.")
    }
}
