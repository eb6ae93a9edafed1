package import Foundation
package import HallmarkCore
import HallmarkDeviceCheck
package import HallmarkWire

/// What a backend sends to a DeviceCheck route.
package struct BitsRequest: Sendable, Codable {
    package let deviceToken: Data
    package var bit0: Bool?
    package var bit1: Bool?
    /// The bit to claim.
    package var bit: Int?
    /// Whether the reply may never reach the caller. Setting a bit then would cost a user their trial.
    package var isAbandoned: @Sendable () -> Bool = { false }

    private enum CodingKeys: String, CodingKey {
        case deviceToken = "device_token"
        case bit0, bit1, bit
    }

    package init(deviceToken: Data) { self.deviceToken = deviceToken }
}

/// Reads and writes DeviceCheck's two bits for backends.
package struct BitsService: Sendable {
    private let decider: Decider
    private let apple: AppleGateway
    private let lock: BitsWriteLock
    private let allowsParallelClaims: Bool
    private let clock: @Sendable () -> Date

    package init(
        decider: Decider, apple: AppleGateway, lock: BitsWriteLock, allowsParallelClaims: Bool,
        clock: @escaping @Sendable () -> Date
    ) {
        self.decider = decider
        self.apple = apple
        self.lock = lock
        self.allowsParallelClaims = allowsParallelClaims
        self.clock = clock
    }

    package func validate(_ request: BitsRequest, from source: RequestSource = RequestSource()) async -> Decision<
        JSONValue
    > {
        await decide("bits_validate", request, from: source) { client, _ in
            try await client.validate(deviceToken: request.deviceToken)
            return .object(["valid": .bool(true)])
        }
    }

    package func query(_ request: BitsRequest, from source: RequestSource = RequestSource()) async -> Decision<
        JSONValue
    > {
        await decide("bits_query", request, from: source) { client, _ in
            let bits = try await client.bits(deviceToken: request.deviceToken)
            return Self.state(bit0: bits?.bit0 ?? false, bit1: bits?.bit1 ?? false, month: bits?.lastUpdate)
        }
    }

    package func update(_ request: BitsRequest, from source: RequestSource = RequestSource()) async -> Decision<
        JSONValue
    > {
        await decide("bits_update", request, from: source) { client, start in
            guard request.bit0 != nil || request.bit1 != nil else {
                throw Problem(.malformed, "The body needs bit0, bit1 or both.")
            }
            return try await lock.withLock(waitingSince: start) {
                // Apple sets both bits at once, so a bit that the request leaves out must be read first.
                let mustRead = request.bit0 == nil || request.bit1 == nil
                let old = mustRead ? try await client.bits(deviceToken: request.deviceToken) : nil
                let bit0 = request.bit0 ?? old?.bit0 ?? false
                let bit1 = request.bit1 ?? old?.bit1 ?? false
                try await reportingExpiry(wasTokenAccepted: mustRead) {
                    try await set(bit0, bit1, for: request, at: client)
                }
                return Self.state(bit0: bit0, bit1: bit1, month: thisMonth)
            }
        }
    }

    /// Sets the bit if it is clear, and says whether it did.
    package func claim(_ request: BitsRequest, from source: RequestSource = RequestSource()) async -> Decision<
        JSONValue
    > {
        await decide("bits_claim", request, from: source) { client, start in
            guard let bit = request.bit, [0, 1].contains(bit) else { throw Problem(.malformed, "bit must be 0 or 1.") }
            func refusal(by bits: DeviceBits?) -> JSONValue? {
                guard let bits, bit == 0 ? bits.bit0 : bits.bit1 else { return nil }
                return .object(["claimed": .bool(false), "last_update": .string(bits.lastUpdate)])
            }
            func setIfClear(in old: DeviceBits?) async throws -> JSONValue {
                if let refusal = refusal(by: old) { return refusal }
                try await set(bit == 0 || old?.bit0 == true, bit == 1 || old?.bit1 == true, for: request, at: client)
                return .object(["claimed": .bool(true), "last_update": .string(thisMonth)])
            }
            // The first read is outside the lock, so that bad tokens and repeated claims delay nobody.
            let firstRead = try await client.bits(deviceToken: request.deviceToken)
            if let refusal = refusal(by: firstRead) { return refusal }
            if allowsParallelClaims {
                do {
                    return try await reportingExpiry(wasTokenAccepted: true) { try await setIfClear(in: firstRead) }
                } catch let doubt as WriteInDoubt {
                    throw doubt.cause
                }
            }
            return try await lock.withLock(waitingSince: start) {
                try await reportingExpiry(wasTokenAccepted: true) {
                    try await setIfClear(in: client.bits(deviceToken: request.deviceToken))
                }
            }
        }
    }

    private func decide(
        _ operation: String, _ request: BitsRequest, from source: RequestSource,
        _ work: (DeviceCheckClient, _ start: Date) async throws -> JSONValue
    ) async -> Decision<JSONValue> {
        await decider.decide(.check(operation), from: source) { context in
            try DeviceCheckRequest.validate(deviceToken: request.deviceToken)
            return try await apple.call(for: .backends, context) { try await work($0, context.now) }
        }
    }

    /// If Apple refuses a token that it accepted a moment ago, the token has expired, and the phone is not at fault.
    private func reportingExpiry<Value>(wasTokenAccepted: Bool, _ call: () async throws -> Value) async throws -> Value
    {
        do {
            return try await call()
        } catch let error as DeviceCheckError where wasTokenAccepted && error.cause == .badDeviceToken {
            var problem = Problem(
                .unavailable,
                "The device token expired during the request, and nothing was set. Try again with a new one.")
            problem.retryAfter = 1
            throw problem
        }
    }

    private func set(_ bit0: Bool, _ bit1: Bool, for request: BitsRequest, at client: DeviceCheckClient) async throws {
        guard !request.isAbandoned() else {
            throw Problem(.unavailable, "The caller has hung up or the service is stopping, so nothing was set.")
        }
        do {
            try await client.setBits(bit0: bit0, bit1: bit1, deviceToken: request.deviceToken)
        } catch let error as DeviceCheckError where error.cause == .outage {
            throw WriteInDoubt(cause: error)
        }
    }

    private var thisMonth: String { String(clock().rfc3339.prefix("2026-11".count)) }

    private static func state(bit0: Bool, bit1: Bool, month: String?) -> JSONValue {
        .object([
            "set": .bool(month != nil), "bit0": .bool(bit0), "bit1": .bool(bit1),
            "last_update": month.map(JSONValue.string) ?? .null,
        ])
    }
}
