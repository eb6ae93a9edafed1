package import Foundation
package import HallmarkWire

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

package struct ServiceUnreachable: Error, CustomStringConvertible {
    package let description: String
}

/// Calls one of a service's listeners. A refusal is thrown as its `Problem`.
package struct ServiceClient: Sendable {
    private let base: URL
    private let apiKey: String?

    /// Longer than the service allows itself for a decision.
    private static let timeout: TimeInterval = 35

    private static let session: URLSession = {
        let configuration = URLSessionConfiguration.ephemeral
        configuration.timeoutIntervalForRequest = timeout
        configuration.timeoutIntervalForResource = 2 * timeout
        configuration.urlCache = nil
        return URLSession(configuration: configuration)
    }()

    package init(base: URL, apiKey: String? = nil) {
        self.base = base
        self.apiKey = apiKey
    }

    package func challenge() async throws -> String {
        try await call("POST", Route.challenge, as: ChallengeReply.self).challenge
    }

    package func send(_ request: GrantRequest) async throws -> Grant { try await send(request, as: Grant.self) }

    package func send<Reply: Decodable>(_ request: GrantRequest, as type: Reply.Type) async throws -> Reply {
        try await call(
            "POST", request.path, body: request.body, headers: ["Content-Type": request.contentType], as: type)
    }

    package func publishedKeys() async throws -> JWKSet { try await call("GET", Route.jwks, as: JWKSet.self) }

    package func call<Reply: Decodable>(
        _ method: String, _ path: String, query: [String: String?] = [:], body: Data? = nil,
        headers: [String: String?] = [:], as type: Reply.Type = JSONValue.self
    ) async throws -> Reply {
        let reply = try await send(method, path, query: query, body: body, headers: headers)
        guard let value = try? JSON.decode(type, from: reply, name: "The reply") else {
            throw ServiceUnreachable(description: "\(base) answered, but not as Hallmark does. Check the URL.")
        }
        return value
    }

    /// Returns the body of a successful reply. A refusal is thrown.
    package func send(
        _ method: String, _ path: String, query: [String: String?] = [:], body: Data? = nil,
        headers: [String: String?] = [:]
    ) async throws -> Data {
        let url = base.appendingPathComponent(String(path.dropFirst()))
        var request = URLRequest(url: Self.adding(query, to: url), timeoutInterval: Self.timeout)
        request.httpMethod = method
        request.httpBody = body
        let usual = ["Content-Type": body.map { _ in MediaType.json }, "Authorization": apiKey.map { "Bearer \($0)" }]
        for (name, value) in usual.merging(headers, uniquingKeysWith: { $1 }) {
            request.setValue(value, forHTTPHeaderField: name)
        }

        let reply: (body: Data, response: URLResponse)
        do {
            // On Linux, cancelling a task as the request starts can crash the process, so the request runs in its own
            // task.
            reply = try await Task { [request] in try await Self.session.data(for: request) }.value
        } catch {
            throw ServiceUnreachable(
                description: "Cannot reach \(url): \(error.localizedDescription). Is the service running?")
        }
        let status = (reply.response as? HTTPURLResponse)?.statusCode ?? 0
        if (200..<300).contains(status) { return reply.body }
        if let problem = try? JSON.decode(Problem.self, from: reply.body, name: "The reply") { throw problem }
        throw ServiceUnreachable(description: "\(url) answered \(status), but not as Hallmark does. Check the URL.")
    }

    private static func adding(_ query: [String: String?], to url: URL) -> URL {
        var parts = URLComponents(url: url, resolvingAgainstBaseURL: true)
        let items = query.compactMapValues { $0 }.map(URLQueryItem.init)
        parts?.queryItems = items.isEmpty ? nil : items
        // Servers read an unescaped + as a space.
        let escaped = parts?.percentEncodedQuery?.replacingOccurrences(of: "+", with: "%2B")
        parts?.percentEncodedQuery = escaped
        return parts?.url ?? url
    }
}
