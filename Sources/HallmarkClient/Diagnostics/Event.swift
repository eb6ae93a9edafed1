public import Foundation

extension Hallmark {
    /// One step in getting evidence. Later releases may add more.
    public struct Stage: RawRepresentable, Hashable, Sendable, Codable {
        /// Such as `generate_key`.
        public let rawValue: String

        /// Holds any stage.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// Fetching the remote configuration.
        public static let configuration = Stage(rawValue: "configuration")
        /// Reading or writing saved state.
        public static let storage = Stage(rawValue: "storage")
        /// Making an App Attest key and its auth key.
        public static let generateKey = Stage(rawValue: "generate_key")
        /// Fetching a challenge, for an attestation or for requests.
        public static let challenge = Stage(rawValue: "challenge")
        /// Apple attesting the key.
        public static let attest = Stage(rawValue: "attest")
        /// Making an assertion.
        public static let assert = Stage(rawValue: "assert")
        /// Signing with the auth key.
        public static let sign = Stage(rawValue: "sign")
        /// Enrolling the key with the backend, its assertion included.
        public static let register = Stage(rawValue: "register")
        /// Renewing the token, its challenge and assertion included.
        public static let renew = Stage(rawValue: "renew")
        /// An extension asking for a token.
        public static let delegate = Stage(rawValue: "delegate")
        /// The Simulator asking for a token.
        public static let debug = Stage(rawValue: "debug")
        /// Making a DeviceCheck token.
        public static let deviceToken = Stage(rawValue: "device_token")
        /// Exchanging a DeviceCheck token for a Hallmark token.
        public static let deviceCheck = Stage(rawValue: "device_check")
        /// Getting an OAuth client attestation, its challenge included.
        public static let clientAttestation = Stage(rawValue: "client_attestation")
        /// One of your requests waiting for evidence.
        public static let request = Stage(rawValue: "request")

        var defaultCause: HallmarkError.Cause {
            switch self {
            case .storage: .storage
            case .generateKey, .attest, .assert, .sign, .deviceToken: .apple
            default: .network
            }
        }
    }

    /// The result of one stage. It holds no key ID, token or secret.
    public struct Event: Sendable, CustomStringConvertible {
        /// The stage that ended.
        public let stage: Stage
        /// When it ended, by the phone's clock.
        public let date: Date
        /// The seconds that it took.
        public let duration: TimeInterval
        /// Why it failed, or nil if it succeeded.
        public let error: HallmarkError?
        /// The key's identifier in the service's log.
        public let keyHash: String?

        /// One line for a log.
        public var description: String {
            let facts = [String(format: "%.0f ms", duration * 1000), keyHash.map { "key \($0)" }].compactMap { $0 }
            return "\(error?.description ?? "\(stage.rawValue): succeeded.") (\(facts.joined(separator: ", ")))"
        }
    }
}
