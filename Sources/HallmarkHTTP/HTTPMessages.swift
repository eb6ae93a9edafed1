package import Foundation

package struct HTTPHeaders: Sendable, ExpressibleByDictionaryLiteral {
    package private(set) var fields: [(name: String, value: String)]

    package init(dictionaryLiteral fields: (String, String)...) {
        self.fields = []
        self.fields.reserveCapacity(12)
        self.fields += fields
    }

    /// Returns every value of a header, so that a caller can refuse a repeated one.
    package func values(of name: String) -> [String] {
        var found: [String] = []
        let length = name.utf8.count
        for index in fields.indices where fields[index].name.utf8.count == length {
            let isSame = fields[index].name.withCString { other in name.withCString { strcasecmp(other, $0) == 0 } }
            if isSame { found.append(fields[index].value) }
        }
        return found
    }

    package mutating func add(_ name: String, _ value: String) { fields.append((name, value)) }
}

package struct HTTPRequest: Sendable {
    package let method: String
    /// The path as it was sent, with its percent escapes.
    package let path: String
    /// The query as it was sent, without the `?`.
    package let query: String
    package let headers: HTTPHeaders
    package let peer: IPAddress?
    package internal(set) var body: Data
    /// Whether the client has hung up, or the server has stopped waiting and refused the request.
    package internal(set) var isAbandoned: @Sendable () -> Bool = { false }

    package init(method: String, target: String, headers: HTTPHeaders, peer: IPAddress?, body: Data = Data()) {
        self.method = method
        let pathBytes = target.utf8.prefix { $0 != UInt8(ascii: "?") }
        path = String(decoding: pathBytes, as: UTF8.self)
        query = String(decoding: target.utf8[pathBytes.endIndex...].dropFirst(), as: UTF8.self)
        self.headers = headers
        self.peer = peer
        self.body = body
    }
}

package struct HTTPResponse: Sendable {
    package var status: Int
    package var headers: HTTPHeaders
    package var body: Data

    package init(status: Int, headers: HTTPHeaders = [:], body: Data = Data()) {
        self.status = status
        self.headers = headers
        self.body = body
    }
}

/// Why the server refuses a request that its responder has not answered.
package enum HTTPFault: Sendable, Equatable {
    case headersTooLarge(limit: Int)
    case bodyTooLarge(limit: Int)
    /// A proxy and this server might disagree on where the request ends.
    case ambiguousFraming
    /// The server is stopping or full, or the responder took too long.
    case unavailable
}

/// The connection that a full server closes when a new one arrives.
package enum ShedConnection: String, Sendable {
    case idle
    /// No connection was idle.
    case new
}

package protocol HTTPResponder: Sendable {
    /// This starts on one of the server's threads, and blocks that thread's other connections until it first suspends.
    /// So it must yield before any long work.
    func respond(to request: HTTPRequest) async -> HTTPResponse

    /// The server calls this on its own threads, so it must not block. The request has no body.
    func refuse(_ request: HTTPRequest, for fault: HTTPFault) -> HTTPResponse

    /// Returns this request's body limit in bytes, or nil for the default. It must not block.
    func bodyLimit(for request: HTTPRequest) -> Int?
}

extension HTTPResponder {
    package func bodyLimit(for _: HTTPRequest) -> Int? { nil }
}

/// A certificate chain and its private key, in PEM.
package struct TLSIdentity: Sendable, CustomReflectable {
    let certificates: String
    let key: String

    package init(certificates: String, key: String) {
        self.certificates = certificates
        self.key = key
    }

    package var customMirror: Mirror { Mirror(self, children: []) }
}

package struct HTTPError: Error, CustomStringConvertible {
    package let description: String
}
