package import Foundation
import HallmarkApple
package import HallmarkCore
import HallmarkDeviceCheck
package import HallmarkVerifier

extension Settings {
    /// Opens the store that these settings name, and builds the service on it. The caller closes the store.
    package func openService(
        roots: TrustRoots, telemetry: Telemetry = Telemetry(log: Log { _ in }), deadline: DatabaseDeadline = .never,
        clock: @escaping @Sendable () -> Date = { Date() }
    ) async throws -> Components {
        var rules = rules
        if rules.urls.isEmpty { rules.urls = [ServiceURL(defaultURL)] }
        try requireStandInOnlyUnderTestRoot(roots)
        let (store, secrets) = try Storage(self).open { telemetry.metrics.observe(.commitSize, Double($0)) }
        let transport = rules.apple.key.map { _ in RecordingTransport(events: telemetry) }
        do {
            return try await Components(
                rules: rules, roots: roots, secrets: secrets, store: store, events: telemetry, clock: clock,
                appleTransport: transport, deadline: deadline)
        } catch {
            await store.close()
            throw error
        }
    }

    var defaultURL: String { "\(tlsCertificateFile == nil ? "http" : "https")://\(listen)" }

    /// Emulated Apple servers would decide which phones are real, so a deployment for real phones may not use them.
    func requireStandInOnlyUnderTestRoot(_ roots: TrustRoots) throws {
        guard rules.apple.standIn != nil, roots.testRootFingerprint == nil else { return }
        throw SettingError(
            "apple.url names an emulated Apple server, which needs --test-root. For real phones, leave it out.")
    }
}

/// Emits an event for each call to Apple.
private struct RecordingTransport: AppleTransport {
    let events: any EventSink
    let base = CurlTransport(timeout: TimeInterval(DeviceCheckClient.Options().timeout))

    func post(to url: URL, headers: [String: String], body: Data) async throws -> AppleReply {
        var status: Int?
        var failure: DeviceCheckError.Cause? = .outage
        defer {
            let call = ProviderCall(name: url.lastPathComponent, status: status, failure: failure?.description)
            events.record(Event(.providerCall(call)))
        }
        let reply = try await base.post(to: url, headers: headers, body: body)
        status = reply.status
        failure = reply.failure
        return reply
    }
}
