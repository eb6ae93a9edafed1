import HallmarkCore
import HallmarkHTTP
import HallmarkWire

/// What operators and their tools call.
struct PrivateRoutes: Sendable {
    let store: any Store
    let isStopping: Locked<Bool>

    var endpoints: [Router.Endpoint] {
        [
            .init(method: "GET", path: "/healthz") { _ in try HTTPResponse(json: ["status": "ok"]) },
            .init(method: "GET", path: "/readyz") { _ in
                if isStopping.withLock({ $0 }) { return HTTPResponse(.unavailable) }
                try await store.ping()
                return try HTTPResponse(json: ["status": "ok"])
            },
        ]
    }
}
