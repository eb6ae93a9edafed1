package import Foundation

/// The webhooks that wait to be sent. A writer adds one for each endpoint, in the transaction that makes its change.
package protocol WebhookQueue: Sendable {
    /// Has writers add webhooks for these endpoints until `end`. It forgets the endpoints whose time has passed, and
    /// each endpoint's oldest webhooks past `limit`. Returns how many webhooks it dropped.
    func register(endpoints: [String], at now: Date, until end: Date, keeping limit: Int) async throws -> Int

    /// Gives out each due webhook to one caller only, until `end`.
    func takeDueWebhooks(for endpoint: String, limit: Int, at now: Date, until end: Date) async throws -> [DueWebhook]

    /// Deletes each webhook that has no time for another attempt.
    func finishWebhooks(for endpoint: String, retrying times: [String: Date?]) async throws
}

package struct DueWebhook: Sendable {
    package let id: String
    package let body: String
    /// This attempt counts too.
    package let attempts: Int

    package init(id: String, body: String, attempts: Int) {
        self.id = id
        self.body = body
        self.attempts = attempts
    }
}
