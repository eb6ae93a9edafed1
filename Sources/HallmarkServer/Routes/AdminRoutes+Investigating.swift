import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkHTTP
import HallmarkVerifier

/// The admin routes for instances, accounts and the audit trail.
extension AdminRoutes {
    private static let nextHeader = "Hallmark-Next"

    var instances: [Endpoint] {
        [
            route("GET", "instances", for: .viewer) { admin, call in
                let after = try call.parameter("after") ?? ""
                let page = try await admin.finder.search(
                    Self.search(in: call), after: after, limit: Self.limit(in: call))
                return try Self.reply(page, to: call, isFirstPage: after.isEmpty)
            },
            route("GET", "flagged", for: .viewer) { admin, call in
                let after = try call.parameter("after") ?? ""
                let page = try await admin.finder.flagged(after: after, limit: Self.limit(in: call))
                return try Self.reply(page, to: call, isFirstPage: after.isEmpty)
            },
            route("GET", "instances/{id}", for: .viewer) {
                try HTTPResponse(json: await $0.instances.instance(named: $1.name))
            },
            route("GET", "instances/{id}/activity", for: .viewer) { admin, call in
                let days = try call.number("days", in: 1...400) ?? 30
                return try HTTPResponse(json: await admin.history.activity(ofInstanceNamed: call.name, days: days))
            },
            route("GET", "instances/{id}/timeline", for: .viewer) { admin, call in
                try HTTPResponse(
                    json: await admin.history.timeline(
                        ofInstanceNamed: call.name, before: call.time("before") ?? .distantFuture,
                        limit: Self.limit(in: call)))
            },
            route("DELETE", "instances/{id}", for: .investigator) {
                try HTTPResponse(json: await $0.instances.delete(instanceNamed: $1.name))
            },
            route("POST", "instances/{id}/revoke", for: .investigator) {
                try HTTPResponse(
                    json: await $0.instances.revoke(instanceNamed: $1.name, reason: $1.parameter("reason")))
            },
            route("POST", "instances/{id}/unrevoke", for: .investigator) {
                try HTTPResponse(
                    json: await $0.instances.unrevoke(instanceNamed: $1.name, reason: $1.parameter("reason")))
            },
            route("POST", "instances/{id}/untie", for: .investigator) {
                try HTTPResponse(json: await $0.instances.untie(instanceNamed: $1.name))
            },
            route("POST", "bulk/revoke", for: .investigator) {
                try HTTPResponse(json: await $0.instances.revoke($1.body(BulkRequest.self)))
            },
            route("POST", "bulk/unrevoke", for: .investigator) {
                try HTTPResponse(json: await $0.instances.unrevoke($1.body(BulkRequest.self)))
            },
        ]
    }

    var accounts: [Endpoint] {
        [
            route("GET", "accounts", for: .viewer) {
                try HTTPResponse(json: await $0.accounts.summary(of: $1.parameter("account") ?? ""))
            },
            route("POST", "accounts/ban", for: .investigator) {
                try HTTPResponse(json: await $0.accounts.ban($1.body(AccountRequest.self)))
            },
            route("POST", "accounts/unban", for: .investigator) {
                try HTTPResponse(json: await $0.accounts.unban($1.body(AccountRequest.self)))
            },
            route("POST", "accounts/erase", for: .investigator) {
                try HTTPResponse(json: await $0.accounts.erase($1.body(AccountRequest.self)))
            },
        ]
    }

    var audit: Endpoint {
        route("GET", "audit", for: .viewer) { admin, call in
            // The audit trail names an instance by its key hash, which is the first half of its ID.
            let subject = try call.parameter("subject").map { InstanceID(hex: $0)?.keyHash ?? $0 }
            var filter = AuditFilter(subject: subject)
            filter.action = try call.parameter("action")
            filter.actor = try call.parameter("key")
            filter.since = try call.time("since") ?? filter.since
            filter.until = try call.time("until") ?? filter.until
            let entries = try await admin.session.auditTrail(
                matching: filter, account: call.parameter("account"), before: Self.before(in: call),
                limit: Self.limit(in: call))
            return try HTTPResponse(json: ["entries": entries])
        }
    }

    private static func search(in call: Call) throws -> InstanceSearch {
        var search = try InstanceSearch(
            account: call.parameter("account"), network: call.parameter("network").map(network))
        search.status = try call.choice("status", among: [.allowed, .flagged, .denied, .revoked])
        search.finding = try call.parameter("finding")
        search.platform = try call.choice("platform", among: Platform.allCases)
        search.model = try call.parameter("model")
        search.osVersion = try call.parameter("os_version")
        search.appVersion = try call.parameter("app_version")
        search.enrolledAfter = try call.time("enrolled_after") ?? search.enrolledAfter
        search.enrolledBefore = try call.time("enrolled_before") ?? search.enrolledBefore
        search.seenAfter = try call.time("seen_after") ?? search.seenAfter
        search.seenBefore = try call.time("seen_before") ?? search.seenBefore
        search.revokedAfter = try call.time("revoked_after")
        search.revokedBefore = try call.time("revoked_before")
        return search
    }

    /// An address stands for its network, because activity is stored by network.
    private static func network(in text: String) throws -> Network {
        let parts = text.trimmed.split(separator: "/", maxSplits: 1).map(String.init)
        let bytes = parts.first.flatMap { IPAddress(forwarded: $0) }?.subscriberBytes
        guard let bytes, parts.count == 1 || parts[1] == (bytes.count == 4 ? "24" : "48") else {
            throw Problem(.malformed, "network must be an IP address, an IPv4 /24 or an IPv6 /48, not \(text.quoted).")
        }
        return Network(subscriber: bytes)
    }

    private static func reply(_ page: InstancePage, to call: Call, isFirstPage: Bool) throws -> HTTPResponse {
        guard let format = try call.choice("format", among: InstanceExport.allCases) else {
            return try HTTPResponse(json: page)
        }
        var response = HTTPResponse(
            status: 200, headers: ["Content-Type": format.mediaType, "Cache-Control": "no-store"],
            body: Data(try format.text(of: page.instances, isFirstPage: isFirstPage).utf8))
        if let next = page.next { response.headers.add(nextHeader, next) }
        return response
    }
}

extension Call {
    fileprivate func choice<Choice: RawRepresentable<String>>(_ name: String, among choices: [Choice]) throws -> Choice?
    {
        guard let text = try parameter(name) else { return nil }
        guard let choice = choices.first(where: { $0.rawValue == text.trimmed.lowercased() }) else {
            throw Problem(.malformed, "\(name) must be one of \(choices.map(\.rawValue).joined(separator: ", ")).")
        }
        return choice
    }

    /// A date alone starts at midnight UTC.
    fileprivate func time(_ name: String) throws -> Date? {
        guard let text = try parameter(name)?.trimmed else { return nil }
        guard let time = Date(rfc3339: "\(text)T00:00:00Z") ?? Date(exported: text) else {
            throw Problem(.malformed, "\(name) must be a date such as 2026-10-12, or \(Date.exportedForms).")
        }
        return time
    }
}
