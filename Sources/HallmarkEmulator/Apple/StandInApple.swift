package import Foundation
package import HallmarkHTTP
package import HallmarkTesting
import HallmarkWire

/// Emulates Apple's DeviceCheck and risk metric servers, for phones under one test authority.
///
/// It shares no code with `DeviceCheckClient`. Where Apple documents no behaviour, it assumes the worst: an update
/// clears a bit that it omits. It counts a phone's keys when their receipts arrive; Apple counts them at attestation.
package final class StandInApple: HTTPResponder {
    private struct State {
        var bits: [Data: JSONValue] = [:]
        var keysByDevice: [Data: Set<Data>] = [:]
        var transactions: Set<String> = []
        var failure: AppleFailure?
        var callCounts: [String: Int] = [:]
    }

    private struct DeviceRequest: Decodable {
        let deviceToken: String?
        let transactionID: String?
        let timestamp: Int64?
        let bit0: Bool?
        let bit1: Bool?

        private enum CodingKeys: String, CodingKey {
            case deviceToken = "device_token"
            case transactionID = "transaction_id"
            case timestamp, bit0, bit1
        }
    }

    /// A `POST` to this path followed by a failure's name sets that failure. The name `none` clears it.
    package static let controlPath = "/fail/"
    /// A collection in ``State`` that reaches this size is emptied.
    private static let memoryLimit = 50_000
    private static let deviceRoutes = ["validate_device_token", "query_two_bits", "update_two_bits"]

    private let authority: TestAuthority
    private let key: StandInKey
    private let clock: @Sendable () -> Date
    private let state = Locked(State())

    package init(authority: TestAuthority, key: StandInKey, clock: @escaping @Sendable () -> Date = { Date() }) {
        self.authority = authority
        self.key = key
        self.clock = clock
    }

    /// While set, every call fails in that way.
    package var failure: AppleFailure? {
        get { state.withLock { $0.failure } }
        set { state.withLock { $0.failure = newValue } }
    }

    package func calls(to route: String) -> Int { state.withLock { $0.callCounts[route] ?? 0 } }

    package func serve(on socket: ListeningSocket) throws -> HTTPServer {
        try HTTPServer(
            socket: socket, limits: HTTPLimits(headerBytes: Limits.headers, bodyBytes: Limits.body), responder: self)
    }

    package func respond(to request: HTTPRequest) async -> HTTPResponse {
        if request.method == "POST", request.path.hasPrefix(Self.controlPath) {
            return setFailure(named: String(request.path.dropFirst(Self.controlPath.count)))
        }
        guard let route = (Self.deviceRoutes + ["attestationData"]).first(where: { request.path == "/v1/\($0)" }) else {
            return Self.reply(404, "Not Found")
        }
        state.withLock { $0.callCounts[route, default: 0] += 1 }
        let failure = failure
        if failure == .silence { try? await Task.sleep(for: .seconds(25)) }
        do throws(AppleFailure) {
            if let failure, failure.reply != nil || failure == .silence { throw failure }
            guard request.method == "POST" else { throw .wrongMethod }
            let authorization = request.headers.values(of: "Authorization").first ?? ""
            return try route == "attestationData"
                ? exchange(request.body, authorization, isAltered: failure == .alteredReceipt)
                : answer(route, request.body, authorization, losingUpdates: failure == .lostUpdate)
        } catch {
            let (status, text) = error.reply ?? (500, "Server Error")
            return Self.reply(status, text)
        }
    }

    package func refuse(_: HTTPRequest, for _: HTTPFault) -> HTTPResponse { Self.reply(400, "Bad Payload") }

    private func answer(_ route: String, _ body: Data, _ authorization: String, losingUpdates: Bool)
        throws(AppleFailure) -> HTTPResponse
    {
        let now = clock()
        guard authorization.hasPrefix("Bearer ") else { throw .badAuthorization }
        try key.require(String(authorization.dropFirst("Bearer ".count)), at: now)
        guard let request = try? JSON.decode(DeviceRequest.self, from: body, name: "") else { throw .badPayload }
        guard let transaction = request.transactionID, isNew(transaction) else { throw .badPayload }
        guard let stamp = request.timestamp, abs(Double(stamp) / 1000 - now.timeIntervalSince1970) < 3600 else {
            throw .badTimestamp
        }
        guard let device = request.deviceToken.flatMap({ Data(base64Encoded: $0) }).flatMap(authority.device) else {
            return Self.reply(400, "Missing or incorrectly formatted device token payload")
        }
        if route == "query_two_bits" {
            return Self.reply(
                200, state.withLock { $0.bits[device] }.flatMap { try? JSON.text($0) } ?? "Failed to find bit state")
        }
        guard route == "update_two_bits" else { return Self.reply(200, "") }
        state.withLock { state in
            if state.bits.count >= Self.memoryLimit { state.bits = [:] }
            state.bits[device] = .object([
                "bit0": .bool(request.bit0 ?? false), "bit1": .bool(request.bit1 ?? false),
                "last_update_time": .string(String(now.rfc3339.prefix(7))),
            ])
        }
        if losingUpdates { throw .serverError }
        return Self.reply(200, "")
    }

    private func exchange(_ body: Data, _ authorization: String, isAltered: Bool) throws(AppleFailure) -> HTTPResponse {
        let now = clock()
        do { try key.require(authorization, at: now) } catch { return Self.reply(401, "Unauthorized") }
        guard let receipt = Data(base64Encoded: body).flatMap(authority.read) else { throw .badPayload }
        guard now >= receipt.notBefore ?? .distantPast else { throw .notModified }
        let metric = state.withLock { state in
            if state.keysByDevice.count >= Self.memoryLimit { state.keysByDevice = [:] }
            if state.keysByDevice[receipt.device, default: []].count < 1000 {
                state.keysByDevice[receipt.device, default: []].insert(receipt.key)
            }
            return state.keysByDevice[receipt.device]?.count ?? 1
        }
        guard let fresh = try? authority.refresh(receipt, riskMetric: metric, isAltered: isAltered, at: now) else {
            throw .serverError
        }
        return Self.reply(200, fresh.base64EncodedString())
    }

    private func isNew(_ transaction: String) -> Bool {
        state.withLock { state in
            if state.transactions.count >= Self.memoryLimit { state.transactions = [] }
            return transaction.utf8.count <= 128 && state.transactions.insert(transaction).inserted
        }
    }

    private func setFailure(named name: String) -> HTTPResponse {
        guard name == "none" || AppleFailure(rawValue: name) != nil else {
            return Self.reply(
                404, Spelling.advice(for: name, among: ["none"] + AppleFailure.allCases.map(\.rawValue)) + "\n")
        }
        failure = AppleFailure(rawValue: name)
        return Self.reply(200, "")
    }

    private static func reply(_ status: Int, _ text: String) -> HTTPResponse {
        HTTPResponse(status: status, body: Data(text.utf8))
    }
}
