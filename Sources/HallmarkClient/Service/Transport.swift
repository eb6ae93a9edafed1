package import Foundation
import HallmarkWire

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

package struct ServiceCall: Sendable {
    package let method: String
    package let url: URL
    package let contentType: String?
    package let body: Data?
}

package struct ServiceReply: Sendable {
    package let status: Int
    package let body: Data
    private let headers: [String: String]

    package init(status: Int, headers: [String: String] = [:], body: Data = Data()) {
        self.status = status
        self.headers = Dictionary(headers.map { ($0.key.lowercased(), $0.value) }) { first, _ in first }
        self.body = body
    }

    subscript(header: String) -> String? { headers[header.lowercased()] }
}

/// Carries calls to the service.
package protocol Transport: Sendable {
    func send(_ call: ServiceCall) async throws -> ServiceReply
}

struct SessionTransport: Transport {
    let session: URLSession

    func send(_ call: ServiceCall) async throws -> ServiceReply {
        var request = URLRequest(url: call.url, cachePolicy: .reloadIgnoringLocalCacheData, timeoutInterval: 15)
        request.httpMethod = call.method
        request.httpBody = call.body
        request.httpShouldHandleCookies = false
        request.setValue(call.contentType, forHTTPHeaderField: "Content-Type")
        // The service never redirects, and evidence must not follow whatever does.
        let (body, response) = try await session.data(for: request) { _ in nil }
        guard body.count <= Limits.body else { throw URLError(.dataLengthExceedsMaximum) }
        let reply = response as? HTTPURLResponse
        var headers: [String: String] = [:]
        for (name, value) in reply?.allHeaderFields ?? [:] { headers["\(name)"] = "\(value)" }
        return ServiceReply(status: reply?.statusCode ?? 0, headers: headers, body: body)
    }
}
