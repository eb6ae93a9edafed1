public import Foundation
import HallmarkCrypto
public import HallmarkVerifier
public import HallmarkWire

/// Calls Apple's DeviceCheck and risk metric servers. Make one and share it between threads.
///
/// Each method makes one call, never retries, and throws ``DeviceCheckError``. A call cannot be cancelled, but ends
/// within ``Options/timeout``.
public struct DeviceCheckClient: Sendable {
    /// The client's optional settings.
    public struct Options: Sendable {
        /// The seconds that a call may take, from 1 to 300.
        public var timeout = 8
        /// An emulated server that takes every call in place of Apple, for tests.
        public var standIn: URL?

        package var clock: @Sendable () -> Date = { Date() }
        package var transport: (any AppleTransport)?

        /// Makes the defaults.
        public init() {}
    }

    /// Where device tokens are checked: `development` for builds that Xcode installs.
    public let environment: AppAttestEnvironment

    private let key: AppleKey
    private let options: Options
    private let transport: any AppleTransport
    private let cachedToken = Locked<(token: String, at: Date)?>(nil)

    /// Apple wants a token to be renewed after 20 to 60 minutes.
    private static let tokenLifetime: TimeInterval = 30 * 60

    /// Makes a client. It contacts nobody until it is used.
    public init(key: AppleKey, environment: AppAttestEnvironment = .production, options: Options = Options()) {
        self.key = key
        self.environment = environment
        self.options = options
        transport = options.transport ?? SessionTransport(timeout: TimeInterval(min(max(options.timeout, 1), 300)))
    }

    /// Returns if the token is from a genuine phone that runs one of your team's apps.
    public func validate(deviceToken: Data) async throws {
        try await callDeviceCheck("validate_device_token", deviceToken).requirePlainSuccess()
    }

    /// The phone's bits, or nil if they have never been set, which is not the same as both being false.
    public func bits(deviceToken: Data) async throws -> DeviceBits? {
        let reply = try await callDeviceCheck("query_two_bits", deviceToken)
        let words = reply.text.lowercased()
        if reply.status == 200, ["bit state not found", "failed to find bit state"].contains(words) { return nil }
        guard reply.status == 200 else { throw DeviceCheckError(reply) }
        guard let state = try? JSON.decode(BitState.self, from: reply.body, name: "The reply") else {
            throw DeviceCheckError(reply)
        }
        guard Date(rfc3339: "\(state.month)-01T00:00:00Z") != nil else { throw DeviceCheckError(reply) }
        return DeviceBits(bit0: state.bit0, bit1: state.bit1, lastUpdate: state.month)
    }

    /// Sets both bits. Apple does not document what happens to an omitted bit, so to keep a bit, read it first.
    public func setBits(bit0: Bool, bit1: Bool, deviceToken: Data) async throws {
        try await callDeviceCheck("update_two_bits", deviceToken, bits: (bit0, bit1)).requirePlainSuccess()
    }

    /// Exchanges a key's latest receipt for a new one, which holds the risk metric.
    /// - Parameters:
    ///   - receipt: The attestation's receipt at first, and afterwards the latest one that this method returned.
    ///   - publicKey: The attested key.
    ///   - environment: The key's own environment, whatever this client's is.
    ///   - verifier: The app's verifier, which checks the new receipt.
    /// - Throws: ``DeviceCheckError``, or `VerificationError` if the new receipt fails one of Apple's steps.
    public func exchange(
        receipt: Data, publicKey: Data, environment: AppAttestEnvironment, verifier: AppAttestVerifier
    ) async throws -> ReceiptExchange {
        let host = environment == .production ? "data.appattest.apple.com" : "data-development.appattest.apple.com"
        // Unlike DeviceCheck, this server takes the token with no "Bearer".
        let reply = try await call(
            host, "attestationData", authorization: token(), type: "text/plain", body: receipt.base64EncodedData())
        if reply.status == 304 { return ReceiptExchange(outcome: .tooEarly, receipt: nil) }
        if reply.status == 404 { return ReceiptExchange(outcome: .noData, receipt: nil) }
        guard reply.status == 200 else { throw DeviceCheckError(reply) }
        guard let bytes = try? Data(anyBase64: reply.text), !bytes.isEmpty else { throw DeviceCheckError(reply) }
        var verifier = verifier
        verifier.teamID = key.teamID
        let fresh = try verifier.verifyReceipt(bytes, publicKey: publicKey, at: options.clock())
        guard fresh.riskMetric != nil else {
            throw VerificationError(.receiptInvalid, "The new receipt has no risk metric.")
        }
        return ReceiptExchange(outcome: .refreshed, receipt: fresh)
    }

    private func callDeviceCheck(_ route: String, _ deviceToken: Data, bits: (Bool, Bool)? = nil) async throws
        -> AppleReply
    {
        let request = DeviceRequest(
            deviceToken: deviceToken.base64EncodedString(), transactionID: UUID().uuidString,
            timestamp: Int64(options.clock().timeIntervalSince1970 * 1000), bit0: bits?.0, bit1: bits?.1)
        let host = environment == .production ? "api.devicecheck.apple.com" : "api.development.devicecheck.apple.com"
        return try await call(
            host, route, authorization: "Bearer \(token())", type: MediaType.json, body: JSON.encode(request))
    }

    private func call(_ host: String, _ route: String, authorization: String, type: String, body: Data) async throws
        -> AppleReply
    {
        guard let base = options.standIn ?? URL(string: "https://\(host)") else {
            throw DeviceCheckError(.outage, "\(host) is no host.")
        }
        let url = base.appendingPathComponent("v1/\(route)")
        do {
            return try await transport.post(
                to: url, headers: ["Authorization": authorization, "Content-Type": type], body: body)
        } catch {
            let cause = (error as? URLError)?.code == .timedOut ? "no reply came in time" : error.localizedDescription
            throw DeviceCheckError(.outage, "Cannot reach \(url.host ?? host): \(cause). Try again later.")
        }
    }

    private func token() throws -> String {
        try cachedToken.withLock { cached in
            let now = options.clock()
            if let cached, (0..<Self.tokenLifetime).contains(now.timeIntervalSince(cached.at)) { return cached.token }
            let token = try key.signedToken(at: now)
            cached = (token, now)
            return token
        }
    }
}

private struct DeviceRequest: Encodable {
    let deviceToken: String
    let transactionID: String
    /// Unix milliseconds.
    let timestamp: Int64
    let bit0: Bool?
    let bit1: Bool?

    private enum CodingKeys: String, CodingKey {
        case deviceToken = "device_token"
        case transactionID = "transaction_id"
        case timestamp, bit0, bit1
    }
}

private struct BitState: Decodable {
    let bit0: Bool
    let bit1: Bool
    let month: String

    private enum CodingKeys: String, CodingKey {
        case bit0, bit1
        case month = "last_update_time"
    }
}

extension AppleReply {
    /// A captive portal or a maintenance page also answers 200, so the body is checked too.
    fileprivate func requirePlainSuccess() throws {
        guard status == 200 else { throw DeviceCheckError(self) }
        guard ["", "ok"].contains(text.lowercased()) else { throw DeviceCheckError(self) }
    }
}
