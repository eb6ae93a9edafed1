import Foundation
import HallmarkWire

/// A reply that did not come from the service, such as a proxy's 502 or a captive portal's page.
struct UnusableReply: Error {
    let status: Int
    var retryAfter: TimeInterval?
}

extension ServiceReply {
    /// Only seconds are read: a date would have to be compared with the phone's clock.
    var retryAfter: TimeInterval? {
        self[HeaderName.retryAfter].flatMap { UInt64($0.trimmed) }.map { TimeInterval($0) }
    }
}

extension Refusal {
    private struct Body: Decodable {
        let code: String?
        let action: String?
        let detail: String?
    }

    /// Prefers the headers to the body, because some proxies pass on only the headers.
    init?(_ reply: ServiceReply, allowsReattest: Bool) {
        let body =
            try? JSON.decode(Body.self, from: reply.body, name: "The reply")
        guard let named = reply[HeaderName.action] ?? body?.action else { return nil }
        let code = reply[HeaderName.error] ?? body?.code ?? "unknown"
        self.init(
            code: ErrorCode(rawValue: code.asShortName ?? "unknown"), action: Action(rawValue: named.trimmed),
            retryAfter: reply.retryAfter)
        detail = body?.detail.map { String($0.prefix(500)).printable } ?? "The service answered \(reply.status)."
        // `retry` and `reattest` count only with status 403, and `reattest` only from register or renew. Otherwise the
        // SDK backs off.
        if reply.status != 403, action == .retry || action == .reattest { action = nil }
        if !allowsReattest, action == .reattest { action = nil }
    }
}
