/// How much a token proves. Later releases may add kinds.
public struct TokenKind: RawRepresentable, Hashable, Sendable, Codable, CustomStringConvertible {
    /// The kind as the protocol spells it, such as `device_check`.
    public let rawValue: String

    /// Holds any kind, including one that this release does not know.
    public init(rawValue: String) { self.rawValue = rawValue }

    /// The same as ``rawValue``.
    public var description: String { rawValue }

    /// A distributed build of the app signed the request with its attested key.
    public static let production = TokenKind(rawValue: "production")
    /// A development build, which anyone in your team could have made, signed the request with its attested key.
    public static let development = TokenKind(rawValue: "development")
    /// An extension signed the request with the auth key of an app that got a token within the last week.
    public static let delegated = TokenKind(rawValue: "delegated")
    /// Apple vouched for the phone and your team, but not for the app.
    public static let deviceCheck = TokenKind(rawValue: "device_check")
    /// The holder knows a debug secret. It proves nothing about a phone.
    public static let debug = TokenKind(rawValue: "debug")

    package static let all = [production, development, delegated, deviceCheck, debug]
}
