import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// Queries for webhooks. Those that write must run inside a transaction.
extension SQLConnection {
    func enqueue(_ message: WebhookMessage) throws {
        try send(
            """
            INSERT INTO webhooks (endpoint, id, body, made_at, due_at, attempts)
            SELECT id, CAST(? AS text), CAST(? AS text), CAST(? AS bigint), 0, 0 FROM webhook_endpoints
            """, ["msg_\(randomBytes(16).hex)", JSON.text(message), message.timestamp])
    }

    func register(endpoints: [String], at now: Date, until end: Date, keeping limit: Int) throws -> Int {
        try lock([.webhooks])
        var dropped = 0
        for endpoint in endpoints {
            try send(
                """
                INSERT INTO webhook_endpoints (id, ends_at) VALUES (?, ?)
                ON CONFLICT (id) DO UPDATE SET ends_at = excluded.ends_at
                """, [endpoint, end])
            try run(
                """
                DELETE FROM webhooks WHERE endpoint = ? AND id IN
                    (SELECT id FROM webhooks WHERE endpoint = ? ORDER BY made_at DESC LIMIT 1000000 OFFSET ?)
                """, [endpoint, endpoint, limit])
            dropped += changes
        }
        guard try change("DELETE FROM webhook_endpoints WHERE ends_at < ?", [now]) else { return dropped }
        try run("DELETE FROM webhooks WHERE endpoint NOT IN (SELECT id FROM webhook_endpoints)", [])
        return dropped + changes
    }

    func hasDueWebhooks(for endpoint: String, at now: Date) throws -> Bool {
        try !run("SELECT 1 FROM webhooks WHERE endpoint = ? AND due_at <= ? LIMIT 1", [endpoint, now]).isEmpty
    }

    func takeDueWebhooks(for endpoint: String, limit: Int, at now: Date, until end: Date) throws -> [DueWebhook] {
        try lock([.webhooks])
        return try all(
            """
            UPDATE webhooks SET due_at = ?, attempts = attempts + 1 WHERE endpoint = ? AND id IN
                (SELECT id FROM webhooks WHERE endpoint = ? AND due_at <= ? ORDER BY due_at, made_at LIMIT ?)
            RETURNING id, body, attempts
            """, [end, endpoint, endpoint, now, limit]
        ) { try DueWebhook(id: $0.next(), body: $0.next(), attempts: $0.next()) }
    }

    func finishWebhooks(for endpoint: String, retrying times: [String: Date?]) throws {
        try lock([.webhooks])
        for (id, time) in times {
            if let time {
                try send("UPDATE webhooks SET due_at = ? WHERE endpoint = ? AND id = ?", [time, endpoint, id])
            } else {
                try send("DELETE FROM webhooks WHERE endpoint = ? AND id = ?", [endpoint, id])
            }
        }
    }
}
