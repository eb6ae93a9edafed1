package import Foundation
import HallmarkWire

/// Sends one endpoint's stored webhooks, and schedules the next attempt of each that fails.
package struct WebhookSender: Sendable {
    package typealias Reply = (status: Int, retryAfter: TimeInterval?)
    package typealias Post = @Sendable (_ url: URL, _ headers: [String: String], _ body: Data) async throws -> Reply

    package static let timeout: TimeInterval = 15
    /// An endpoint has at most this many waiting. Past that, the oldest are dropped.
    package static let queueLimit = 50_000

    /// The waits that Standard Webhooks suggests, in seconds. After the last one's attempt, a webhook is dropped.
    private static let waits: [TimeInterval] = [5, 300, 1800] + [2, 5, 10, 14, 20, 24].map { $0 * 3600 }
    private static let parallel = 8

    private let endpoint: WebhookEndpoint
    private let queue: any WebhookQueue
    private let post: Post
    private let events: any EventSink
    private let clock: @Sendable () -> Date
    private var pausedUntil = Date.distantPast

    package init(
        endpoint: WebhookEndpoint, queue: any WebhookQueue, events: any EventSink,
        clock: @escaping @Sendable () -> Date,
        post: @escaping Post
    ) {
        self.endpoint = endpoint
        self.queue = queue
        self.events = events
        self.clock = clock
        self.post = post
    }

    /// Returns whether more may be due at once.
    package mutating func sendDue() async throws -> Bool {
        let now = clock()
        guard now >= pausedUntil else { return false }
        let due = try await queue.takeDueWebhooks(
            for: endpoint.id, limit: Self.parallel, at: now, until: now + 4 * Self.timeout)
        guard !due.isEmpty else { return false }
        var retries: [String: Date?] = [:]
        for (webhook, reply) in await send(due) { retries[webhook.id] = .some(nextAttempt(of: webhook, after: reply)) }
        try await queue.finishWebhooks(for: endpoint.id, retrying: retries)
        return true
    }

    private func send(_ webhooks: [DueWebhook]) async -> [(DueWebhook, Result<Reply, any Error>)] {
        await withTaskGroup(of: (DueWebhook, Result<Reply, any Error>).self) { [self] group in
            for webhook in webhooks {
                group.addTask {
                    do {
                        let headers = try endpoint.headers(id: webhook.id, body: webhook.body, at: clock())
                        return (webhook, .success(try await post(endpoint.url, headers, Data(webhook.body.utf8))))
                    } catch {
                        return (webhook, .failure(error))
                    }
                }
            }
            return await group.reduce(into: []) { $0.append($1) }
        }
    }

    private mutating func nextAttempt(of webhook: DueWebhook, after result: Result<Reply, any Error>) -> Date? {
        let reply = try? result.get()
        if let reply, (200..<300).contains(reply.status) {
            events.record(Event(.webhooks(.delivered, count: 1, remark: nil)))
            return nil
        }
        let asked = min(reply?.retryAfter ?? 0, 3600)
        // An endpoint that is down or overloaded gets a pause, so that a long queue does not flood it.
        if reply == nil || reply?.status == 429 || reply?.status ?? 0 >= 502 {
            pausedUntil = max(pausedUntil, clock() + max(asked, Self.waits[0]))
        }
        if reply?.status == 410 { pausedUntil = .distantFuture }
        let isLast = webhook.attempts > Self.waits.count
        events.record(Event(.webhooks(isLast ? .dropped : .failed, count: 1, remark: remark(on: result))))
        return isLast ? nil : clock() + max(asked, Self.waits[webhook.attempts - 1] * .random(in: 1...1.2))
    }

    private func remark(on result: Result<Reply, any Error>) -> String {
        switch result {
        case .success(let reply) where reply.status == 410:
            "\(endpoint.name) answered 410, so this replica sends it nothing more until it restarts."
        case .success(let reply): "\(endpoint.name) answered \(reply.status)."
        case .failure(let error): "\(endpoint.name) gave no reply: \(error.localizedDescription)."
        }
    }
}

package enum WebhookOutcome: String, Sendable {
    case delivered, failed, dropped
}
