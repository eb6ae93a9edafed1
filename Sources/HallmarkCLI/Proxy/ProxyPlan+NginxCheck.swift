import Foundation
import HallmarkHTTP
import HallmarkWire

/// The parts of nginx's configuration that ask the replicas.
///
/// `proxy_next_upstream error` would also resend a check that a replica has read, and so use a proof twice. So a failed
/// check moves through `error_page`s instead, each of which first looks at what has been sent.
extension ProxyPlan {
    /// nginx allows a request ten internal redirects.
    private static let fallbackLimit = 8

    /// A guard's name cannot hold a dot.
    private var label: String { guardName ?? "by.routes" }

    private var locationPrefix: String { "/_hallmark/\(label)/" }

    private var fallbacks: [ListenAddress] { hasSeveralReplicas ? Array(replicas.prefix(Self.fallbackLimit)) : [] }

    var nginxCheckLocation: String { "\(locationPrefix)check" }

    /// For the http block.
    var nginxUpstream: [String] {
        var lines = ["upstream hallmark_\(label) {"]
        let avoidance = hasSeveralReplicas ? "max_fails=1 fail_timeout=2s" : "max_fails=0"
        lines += replicas.map { "    server \($0) \(avoidance);" }
        lines += [
            "    keepalive 16;",
            "    keepalive_timeout \(Self.idleSeconds)s;  # nginx must close an idle connection before Hallmark does.",
            "}",
        ]
        if hasSeveralReplicas { lines += resendMap }
        if failsOpen { lines += failOpenMaps }
        return lines
    }

    /// For the server block.
    var nginxCheck: [String] {
        var lines = [
            "internal;",
            "client_max_body_size 0;  # The guarded location enforces its own limit.",
            "proxy_http_version 1.1;",
            "proxy_next_upstream off;",
            "proxy_connect_timeout 2s;",
            "proxy_read_timeout 5s;",
            "proxy_pass_request_body off;",
            "proxy_pass_request_headers off;",
            "proxy_set_header Connection \"\";",
            "proxy_set_header Content-Length \"\";",
            "proxy_set_header X-Forwarded-For $remote_addr;",
            "proxy_set_header X-Forwarded-Method $request_method;",
            "proxy_set_header X-Forwarded-Host $host;",
            "proxy_set_header X-Forwarded-Uri $request_uri;",
        ]
        lines += (Self.checkedHeaders + routingHeaders).map(Self.nginxCopy)
        if sendsKey { lines.append("proxy_set_header \(HeaderName.key) \(Self.keyPlaceholder);") }
        if hasSeveralReplicas {
            lines += ["proxy_set_header \(HeaderName.failover) $hallmark_failover;", "proxy_intercept_errors on;"]
        }
        if hasSeveralReplicas || failsOpen { lines.append("recursive_error_pages on;") }
        lines += firstAttempt
        for (index, replica) in fallbacks.enumerated() { lines += fallback(number: index + 1, to: replica) }
        if failsOpen {
            lines += Self.location(
                "= \(locationPrefix)open", ["if ($hallmark_is_unanswered) { return 204; }", "return 500;"])
        }
        return Self.location("^~ \(locationPrefix)", lines)
    }

    private var firstAttempt: [String] {
        var lines = ["proxy_pass http://hallmark_\(label)\(checkPath);"]
        if hasSeveralReplicas {
            lines += [
                "# A draining replica answers 429 without checking. nginx then avoids it for fail_timeout.",
                "set $hallmark_failover true;",
                "proxy_next_upstream http_429;",
            ]
        }
        return Self.location("= \(nginxCheckLocation)", lines + errorPage(afterFallback: 0))
    }

    private func fallback(number: Int, to replica: ListenAddress) -> [String] {
        let lines = [
            "if ($hallmark_must_not_resend) { return 502; }",
            "set $hallmark_failover \"\";",
            "proxy_pass http://\(replica)\(checkPath);",
        ]
        return Self.location("= \(locationPrefix)\(number)", lines + errorPage(afterFallback: number))
    }

    private func errorPage(afterFallback number: Int) -> [String] {
        if number < fallbacks.count { return ["error_page 429 502 504 = \(locationPrefix)\(number + 1);"] }
        return failsOpen ? ["error_page 502 504 = \(locationPrefix)open;"] : []
    }

    private var resendMap: [String] {
        [
            "# A proof or an assertion counts once, so it goes to another replica only if none can have checked it.",
            "# Each $upstream variable lists all attempts so far.",
            "map \"$upstream_status|$upstream_bytes_sent|$http_hallmark_proof$http_hallmark_assertion\""
                + " $hallmark_must_not_resend {",
            "    volatile;",
            "    \"~^[^|]*[|]([^|]* )?0[|]\" 0;  # The last attempt sent nothing.",
            "    \"~^[^|]*429[|]\" 0;  # It met a draining replica.",
            "    \"~^[^|]*502[|][^|]*[|]$\" 0;  # It failed at once, and had no proof or assertion.",
            "    default 1;",
            "}",
        ]
    }

    private var failOpenMaps: [String] {
        let unanswered = [
            "# A broken connection does not count as no answer, because a client could cause one with huge headers.",
            "map \"$upstream_status|$upstream_bytes_sent\" $hallmark_is_unanswered {",
            "    volatile;",
            "    \"~503.*[|]\" 0;  # A replica answered.",
            "    \"~504.*[|]\" 1;  # A replica timed out.",
            "    \"~[|][^1-9]*$\" 1;  # No replica could be reached.",
            "    default 0;",
            "}",
        ]
        let defaults = HeaderName.ofVerdict.map { (header: String) -> String in
            let answer = "$\(Self.nginxVariable(header))"
            return
                "map \(answer) \(nginxValue(of: header)) { \"\" \(Self.unansweredValue(of: header)); default \(answer); }"
        }
        return unanswered + defaults
    }

    /// The variable that holds what the backend gets in a verdict header.
    func nginxValue(of header: String) -> String { "$\(Self.nginxVariable(header))\(failsOpen ? "_or_default" : "")" }

    /// Passes on the first value of a client's header.
    static func nginxCopy(of header: String) -> String { "proxy_set_header \(header) $http_\(nginxVariable(header));" }

    static func nginxVariable(_ header: String) -> String {
        header.lowercased().replacingOccurrences(of: "-", with: "_")
    }

    private static func location(_ match: String, _ body: [String]) -> [String] {
        ["location \(match) {"] + body.map { "    \($0)" } + ["}"]
    }
}
