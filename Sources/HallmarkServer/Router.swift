import Foundation
import HallmarkCore
import HallmarkHTTP
import HallmarkWire

/// One listener's routes. Each listener has its own, so a private route cannot be reached through the public one.
struct Router: HTTPResponder {
    struct Endpoint {
        let method: String
        let path: String
        let handle: @Sendable (HTTPRequest) async throws -> HTTPResponse

        var methods: [String] { method == "GET" ? ["GET", "HEAD"] : [method] }
    }

    let endpoints: [Endpoint]
    let log: Log

    func respond(to request: HTTPRequest) async -> HTTPResponse {
        let candidates = endpoints.filter { $0.path == request.path }
        guard !candidates.isEmpty else {
            let paths = endpoints.map(\.path).joined(separator: ", ")
            return HTTPResponse(Problem(.notFound, "There is no such route. This listener has \(paths)."))
        }
        guard let endpoint = candidates.first(where: { $0.methods.contains(request.method) }) else {
            let allowed = candidates.flatMap(\.methods).joined(separator: ", ")
            var response = HTTPResponse(Problem(.wrongMethod, "This route takes \(allowed)."))
            response.headers.add("Allow", allowed)
            return response
        }
        do {
            return try await endpoint.handle(request)
        } catch let problem as Problem {
            return HTTPResponse(problem)
        } catch {
            log.record("fault", ["route": endpoint.path, "remark": "\(error)"])
            return HTTPResponse(error is StoreError ? .unavailable : .internalFault)
        }
    }

    func refuse(_ request: HTTPRequest, for fault: HTTPFault) -> HTTPResponse {
        switch fault {
        case .headersTooLarge(let limit):
            var problem = Problem(.tooLarge, "The headers are longer than the limit of \(limit) bytes.")
            problem.status = 431
            return HTTPResponse(problem)
        case .bodyTooLarge(let limit):
            return HTTPResponse(Problem(.tooLarge, "The body is longer than the limit of \(limit) bytes."))
        case .ambiguousFraming:
            return HTTPResponse(
                Problem(
                    .malformed,
                    "Send one Content-Length or else Transfer-Encoding: chunked, and no header that is folded or has a space in its name."
                ))
        case .unavailable:
            return HTTPResponse(.unavailable)
        }
    }
}

extension HTTPResponse {
    init(json value: some Encodable, cacheControl: String = "no-store") throws {
        self.init(
            status: 200, headers: ["Content-Type": MediaType.json, "Cache-Control": cacheControl],
            body: try JSON.encode(value))
    }

    /// The code and the action are headers too, which is all that survives some proxies.
    init(_ problem: Problem) {
        self.init(
            status: problem.status,
            headers: [
                "Content-Type": MediaType.problem, "Cache-Control": "no-store", HeaderName.error: problem.code.rawValue,
                HeaderName.action: problem.action.rawValue,
            ], body: (try? JSON.encode(problem)) ?? Data())
        if let seconds = problem.retryAfter { headers.add(HeaderName.retryAfter, String(seconds)) }
    }
}
