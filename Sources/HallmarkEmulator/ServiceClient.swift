package import Foundation
package import HallmarkWire

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

package struct ServiceUnreachable: Error, CustomStringConvertible {
    package let description: String
}

/// Calls a service's public listener. A refusal is thrown as its `Problem`.
package struct ServiceClient: Sendable {
    private let base: URL

    private static let session: URLSession = {
        let configuration = URLSessionConfiguration.ephemeral
        configuration.timeoutIntervalForRequest = 15
        configuration.timeoutIntervalForResource = 30
        configuration.urlCache = nil
        return URLSession(configuration: configuration)
    }()

    package init(base: URL) { self.base = base }

    package func challenge() async throws -> String {
        try await call(Route.challenge, method: "POST", as: ChallengeReply.self).challenge
    }

    package func send(_ request: GrantRequest) async throws -> Grant {
        try await call(request.path, method: "POST", sending: request, as: Grant.self)
    }

    package func publishedKeys() async throws -> JWKSet { try await call(Route.jwks, method: "GET", as: JWKSet.self) }

    private func call<Reply: Decodable>(
        _ path: String, method: String, sending grantRequest: GrantRequest? = nil, as type: Reply.Type
    ) async throws -> Reply {
        let url = base.appendingPathComponent(String(path.dropFirst()))
        var request = URLRequest(url: url, timeoutInterval: 15)
        request.httpMethod = method
        request.httpBody = grantRequest?.body
        request.setValue(grantRequest?.contentType, forHTTPHeaderField: "Content-Type")

        let (body, response): (Data, URLResponse)
        do {
            // On Linux, cancelling a task as the request starts can crash the process, so the request gets its own.
            (body, response) = try await Task { [request] in try await Self.session.data(for: request) }.value
        } catch {
            throw ServiceUnreachable(
                description: "Cannot reach \(url): \(error.localizedDescription). Is the service running?")
        }
        let status = (response as? HTTPURLResponse)?.statusCode ?? 0
        if status == 200, let reply = try? JSON.decode(type, from: body, name: "The reply") { return reply }
        if let problem = try? JSON.decode(Problem.self, from: body, name: "The reply") { throw problem }
        throw ServiceUnreachable(description: "\(url) answered \(status), but not as Hallmark does. Check the URL.")
    }
}
