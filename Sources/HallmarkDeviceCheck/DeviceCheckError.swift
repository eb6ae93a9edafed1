public import Foundation
import HallmarkWire

/// Why a call to Apple gave no answer about the phone.
public struct DeviceCheckError: Error, Sendable, Equatable, CustomStringConvertible, LocalizedError {
    /// Whose fault it is. Later releases may add causes.
    public struct Cause: Hashable, Sendable, CustomStringConvertible {
        /// Its name, such as `bad_device_token`.
        public let description: String

        /// Apple does not accept the device token. Only this one counts against a phone.
        public static let badDeviceToken = Cause(description: "bad_device_token")
        /// Your key, its IDs or your clock is wrong, or the key is not this app's team's.
        public static let credentials = Cause(description: "credentials")
        /// The receipt is from the other environment.
        public static let wrongEnvironment = Cause(description: "wrong_environment")
        /// Apple finds something else wrong with the request, such as its time or the receipt's form.
        public static let badRequest = Cause(description: "bad_request")
        /// You are calling too often. Wait, for ``DeviceCheckError/retryAfter`` if that is set.
        public static let throttled = Cause(description: "throttled")
        /// Apple cannot be reached, has failed, or gave a reply that it does not document. An update may have happened.
        public static let outage = Cause(description: "outage")
    }

    /// What to match on.
    public let cause: Cause
    /// For people. It holds no secret, and may be reworded in any release.
    public let reason: String
    /// The seconds that Apple asks you to wait, if it says.
    public private(set) var retryAfter: TimeInterval?

    /// The time on Apple's reply, if there was one.
    package private(set) var appleTime: Date?

    init(_ cause: Cause, _ reason: String) {
        self.cause = cause
        self.reason = reason
    }

    /// Classifies a failed reply. Apple answers 400 for a bad device token and for bad credentials, so only the body
    /// tells them apart. Both Apple's documented wording and the wording seen in practice are matched.
    init(_ reply: AppleReply) {
        let words = reply.text.lowercased()
        let (cause, advice): (Cause, String) =
            switch reply.status {
            case 400 where ["authorization", "authentication"].contains(where: words.contains):
                (.credentials, Self.checkKey)
            case 400 where words.contains("device token"):
                (.badDeviceToken, "The token is damaged, old, or from another team or environment.")
            case 400 where words.contains("environment"): (.wrongEnvironment, "Send it to the other environment.")
            case 400 where words.contains("timestamp"): (.badRequest, "Check this machine's clock.")
            case 400, 405: (.badRequest, "It cannot use the request.")
            case 401, 403: (.credentials, Self.checkKey)
            case 429: (.throttled, "Call it less often.")
            default: (.outage, "Try again later.")
            }
        // A long body is not quoted, because it could be a proxy's page that repeats the request's credentials.
        let quote = (1...80).contains(reply.text.utf8.count) ? " \(reply.text.quoted)" : ""
        self.init(cause, "Apple answered \(reply.status)\(quote). \(advice)")
        retryAfter = reply.retryAfter
        appleTime = reply.time
    }

    /// The cause and the reason.
    public var description: String { "\(cause): \(reason)" }

    /// The same as ``description``.
    public var errorDescription: String? { description }

    private static let checkKey =
        "Check the team ID, the key ID, that the key has DeviceCheck enabled, and this machine's clock."
}
