public import Foundation

extension Hallmark {
    /// How much a request proves. Your guard decides which it needs.
    public struct Level: Sendable, Hashable {
        enum Kind { case token, proof, assertion }

        let kind: Kind

        /// Proves that a genuine instance recently obtained this token. It adds no signing to a request.
        public static let token = Level(kind: .token)
        /// Proves the same as ``token``, and that the instance's auth key signed this request.
        public static let proof = Level(kind: .proof)
        /// Proves that the genuine app signed this request through App Attest.
        public static let assertion = Level(kind: .assertion)
    }

    /// A bearer token. Printing one does not show it.
    public struct Token: Sendable, CustomStringConvertible, CustomReflectable {
        /// The text to send in the request's header.
        public let value: String
        /// The seconds until the token expires, counted from when the SDK returned it.
        public let expiresIn: TimeInterval
        /// Whether the token was granted without App Attest: to an extension, to the Simulator, or for a DeviceCheck
        /// token.
        public internal(set) var isWeaker = false
        /// The issuer's clock, in Unix seconds.
        var serverTime: Double?
        /// The phone's clock just before the request for this token left, if the SDK sent that request.
        var requestedAt: Date?

        /// Makes a token that your own backend granted.
        public init(value: String, expiresIn: TimeInterval) {
            self.value = value
            self.expiresIn = expiresIn
        }

        /// Hides the value.
        public var description: String { "Hallmark.Token" }
        /// Hides the value.
        public var customMirror: Mirror { Mirror(self, children: []) }
    }

    /// An ES256 signature by the auth key.
    public struct Signature: Sendable {
        /// The 64 bytes of r and s, as JWS and COSE use them.
        public let rawRepresentation: Data
        /// The key that made it, as an uncompressed P-256 point. It changes when the App Attest key is replaced.
        public let publicKey: Data
    }
}
