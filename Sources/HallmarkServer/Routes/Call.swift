import Foundation
import HallmarkCore
import HallmarkHTTP
import HallmarkWire

/// A request that has been matched to an endpoint.
struct Call: Sendable {
    let request: HTTPRequest
    /// The segment that matched the braces.
    var name = ""
    var morePath = ""
    /// Set by a check that uses `routes`. Otherwise the guard's `proxy` says whether the request is in Envoy's form.
    var isFromEnvoy: Bool?
    /// The request's ID, which is in both the log and the reply.
    var id = ""
    /// On the public listener, the address of the client behind any trusted proxies.
    var client: IPAddress?

    /// What this request's event says about it.
    var source: RequestSource {
        var source = RequestSource()
        source.id = id
        source.address = client?.description
        source.subscriber = client?.subscriberBytes
        source.trace = (try? header("traceparent")).flatMap(TraceParent.init(header:))
        source.noEvidenceHeader = request.headers.values(of: HeaderName.unavailable).first
        return source
    }

    /// A repeated header is refused, because a proxy or a backend might use another of its values.
    func header(_ name: String, ifRepeated code: ErrorCode = .malformed) throws -> String? {
        let values = request.headers.values(of: name)
        guard values.count <= 1 else { throw Problem(code, "\(name) is given \(values.count) times. Send it once.") }
        return values.first?.trimmed
    }

    func parameter(_ name: String) throws -> String? { try Query(request.query).value(of: name) }

    func number(_ name: String, in range: ClosedRange<Int>) throws -> Int? {
        guard let text = try parameter(name) else { return nil }
        guard let number = Int(text), range.contains(number) else {
            throw Problem(.malformed, "\(name) must be a whole number from \(range.lowerBound) to \(range.upperBound).")
        }
        return number
    }

    func isSet(_ name: String) throws -> Bool {
        guard let text = try parameter(name) else { return false }
        guard let value = Bool(text) else { throw Problem(.malformed, "\(name) must be true or false.") }
        return value
    }

    func body<Value: Decodable>(_ type: Value.Type) throws -> Value {
        try JSON.decode(type, from: request.body, name: "The body")
    }
}
