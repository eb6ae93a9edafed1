public import Foundation
public import HallmarkWire

/// An error that explains why the SDK has no evidence. It holds no key ID, token or secret.
public struct HallmarkError: Error, Sendable, Codable, Equatable, CustomStringConvertible, LocalizedError {
    /// The kind of failure. Later releases may add more.
    public struct Cause: RawRepresentable, Hashable, Sendable, Codable {
        /// Such as `timed_out`.
        public let rawValue: String

        /// Holds any cause.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// This device, extension or backend cannot give that evidence.
        public static let unsupported = Cause(rawValue: "unsupported")
        /// The remote configuration has turned the SDK off.
        public static let disabled = Cause(rawValue: "disabled")
        /// The rollout has not reached this phone.
        public static let rollout = Cause(rawValue: "rollout")
        /// A new key is needed, and today's are used up.
        public static let keyBudgetSpent = Cause(rawValue: "key_budget_spent")
        /// The Keychain or the disk cannot be used, most often because the phone has not been unlocked yet.
        public static let storage = Cause(rawValue: "storage")
        /// A call did not answer in time.
        public static let timedOut = Cause(rawValue: "timed_out")
        /// Apple's API failed. See ``HallmarkError/appleCode``.
        public static let apple = Cause(rawValue: "apple")
        /// The device has no connection.
        public static let offline = Cause(rawValue: "offline")
        /// The service was not reached, or its reply made no sense.
        public static let network = Cause(rawValue: "network")
        /// The service refused. See ``HallmarkError/serviceCode``.
        public static let refused = Cause(rawValue: "refused")
        /// The account was forgotten while the call was waiting.
        public static let forgotten = Cause(rawValue: "forgotten")
        /// The app asked for something impossible. The description says what.
        public static let misuse = Cause(rawValue: "misuse")
    }

    /// The kind of failure.
    public let cause: Cause
    /// The stage that failed.
    public let stage: Hallmark.Stage
    /// The raw value of Apple's `DCError.Code`, if Apple failed.
    public internal(set) var appleCode: Int?
    /// The service's code, if it refused.
    public internal(set) var serviceCode: ErrorCode?
    /// The seconds before trying again can help, if that is known.
    public internal(set) var retryAfter: TimeInterval?

    var action: Refusal.Action?
    private let detail: String

    /// These keys are part of the saved format, because a backoff stores its error.
    private enum CodingKeys: String, CodingKey {
        case stage, appleCode, serviceCode, retryAfter, action, detail
        case cause = "reason"
    }

    init(_ cause: Cause, at stage: Hallmark.Stage, _ detail: String) {
        self.cause = cause
        self.stage = stage
        self.detail = detail
    }

    /// Whether trying again, after any ``retryAfter``, may succeed with no change to the app or the service.
    public var isRetryable: Bool { action != .stop && ![.unsupported, .disabled, .rollout, .misuse].contains(cause) }

    /// The stage, the codes, the cause, and whether retrying helps.
    public var description: String {
        let wait = retryAfter.map { String(format: " in %.0f s", $0.rounded(.up)) } ?? ""
        return
            "\(stage.rawValue): \(code). \(detail) \(isRetryable ? "Retrying\(wait) may help." : "Retrying will not help.")"
    }

    /// The same as ``description``.
    public var errorDescription: String? { description }

    /// Whether the backend refused because of a revocation or its policy.
    var deniesInstall: Bool {
        [.revoked, .leakedKey, .deviceBlocked, .riskDenied, .updateRequired].contains(serviceCode)
    }

    /// Whether App Attest said that the key does not exist for this app.
    var meansInvalidKey: Bool { [PlatformError.invalidKey.code, PlatformError.invalidInput.code].contains(appleCode) }

    /// The most specific code: the service's, then Apple's, then the cause.
    var code: String { serviceCode?.rawValue ?? appleCode.map { PlatformError(code: $0).name } ?? cause.rawValue }
}

extension HallmarkError {
    /// Converts any error. For an unknown error it keeps only the domain and code, because the text could hold a
    /// secret.
    init(_ error: any Error, at stage: Hallmark.Stage) {
        switch error {
        case let known as HallmarkError:
            self = known
        case let failure as PlatformError:
            self.init(
                failure == .featureUnsupported ? .unsupported : .apple, at: stage,
                "Apple's API failed with code \(failure.code).")
            appleCode = failure.code
        case let refusal as Refusal:
            self.init(.refused, at: stage, refusal.detail)
            serviceCode = refusal.code
            action = refusal.action
            retryAfter = refusal.retryAfter?.clamped(to: Self.retryAfterRange)
        case let reply as UnusableReply:
            self.init(.network, at: stage, "The reply, with status \(reply.status), was not the service's.")
            retryAfter = reply.retryAfter?.clamped(to: Self.retryAfterRange)
        default:
            let nsError = error as NSError
            let isOffline = nsError.domain == "NSURLErrorDomain" && Self.offlineCodes.contains(nsError.code)
            let cause = isOffline ? .offline : stage.defaultCause
            self.init(cause, at: stage, "\(Self.details[cause] ?? "It failed") (\(nsError.domain) \(nsError.code)).")
        }
    }

    private static let details: [Cause: String] = [
        .offline: "The device has no connection", .network: "The backend could not be reached, or did not answer",
        .storage: "Saved state cannot be used. The device may be locked or full",
    ]
    /// Caps `Retry-After`, so that one reply cannot block an instance for more than an hour.
    private static let retryAfterRange: ClosedRange<TimeInterval> = 0...3600
    /// The `URLError` codes for no connection, roaming turned off, and mobile data not allowed.
    private static let offlineCodes = [-1009, -1018, -1020]
}

extension Double {
    /// Not-a-number becomes the lower bound.
    func clamped(to range: ClosedRange<Double>) -> Double {
        self > range.lowerBound ? Swift.min(self, range.upperBound) : range.lowerBound
    }
}
