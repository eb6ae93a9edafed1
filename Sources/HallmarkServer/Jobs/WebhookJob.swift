import Foundation
import HallmarkCore
import HallmarkDeviceCheck

/// Sends webhooks to the endpoints in the settings.
struct WebhookJob: Sendable {
    let service: Components

    /// Writers go on storing webhooks for this long after the last replica with the endpoint has stopped.
    private static let registrationLifetime: TimeInterval = 86_400

    /// Call this before serving, so that no change is missed, and then every minute.
    func registerEndpoints() async throws {
        let now = service.clock()
        let dropped = try await service.store.register(
            endpoints: service.rules.webhooks.map(\.id), at: now, until: now + Self.registrationLifetime,
            keeping: WebhookSender.queueLimit)
        guard dropped > 0 else { return }
        let remark = "\(dropped) webhooks were dropped, because too many were waiting or their endpoint was removed."
        service.events.record(Event(.webhooks(.dropped, count: dropped, remark: remark)))
    }

    /// Returns once its task is cancelled.
    func run() async {
        await withDiscardingTaskGroup { group in
            group.addTask { await keepRegistering() }
            guard !service.rules.webhooks.isEmpty else { return }
            let transport = CurlTransport(timeout: WebhookSender.timeout)
            for endpoint in service.rules.webhooks {
                group.addTask { await keepSending(to: endpoint, over: transport) }
            }
        }
    }

    private func keepRegistering() async {
        while (try? await Task.sleep(for: .seconds(60))) != nil {
            do { try await registerEndpoints() } catch {
                service.events.record(Event(.fault("Cannot register the webhook endpoints: \(error)")))
            }
        }
    }

    private func keepSending(to endpoint: WebhookEndpoint, over transport: CurlTransport) async {
        var sender = WebhookSender(
            endpoint: endpoint, queue: service.store, events: service.events, clock: service.clock
        ) {
            let reply = try await transport.post(to: $0, headers: $1, body: $2)
            return (reply.status, reply.retryAfter)
        }
        while (try? await Task.sleep(for: .seconds(1))) != nil {
            // Another job reports a database that does not answer.
            while !Task.isCancelled, (try? await sender.sendDue()) == true {}
        }
    }
}
