/// One of Apple's two App Attest environments. Keys and receipts never cross between them.
public struct AppAttestEnvironment: RawRepresentable, Hashable, Sendable, Codable, CustomStringConvertible {
    /// `production` or `development`.
    public let rawValue: String

    /// Fails for any name but `production` and `development`.
    public init?(rawValue: String) {
        guard rawValue == "production" || rawValue == "development" else { return nil }
        self.rawValue = rawValue
    }

    private init(named name: String) { rawValue = name }

    /// The same as ``rawValue``.
    public var description: String { rawValue }

    /// Used by TestFlight, App Store and enterprise builds, whatever their entitlement says.
    public static let production = AppAttestEnvironment(named: "production")
    /// Apple's sandbox: the default for builds that Xcode installs.
    public static let development = AppAttestEnvironment(named: "development")
}
