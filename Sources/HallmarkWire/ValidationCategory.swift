/// How the running app was signed, as iOS 27 and macOS 27 report it.
public struct ValidationCategory: RawRepresentable, Hashable, Sendable, Codable, CustomStringConvertible {
    /// Apple's number for the category.
    public let rawValue: UInt32

    /// Holds any of Apple's numbers, including those with no name here.
    public init(rawValue: UInt32) { self.rawValue = rawValue }

    /// Distributed through TestFlight (2).
    public static let testFlight = ValidationCategory(rawValue: 2)
    /// Signed with a development certificate (3). It occurs in both environments.
    public static let development = ValidationCategory(rawValue: 3)
    /// Distributed through the App Store (4).
    public static let appStore = ValidationCategory(rawValue: 4)
    /// Distributed in-house or ad hoc (5).
    public static let enterprise = ValidationCategory(rawValue: 5)
    /// A Mac app signed with a Developer ID (6).
    public static let developerID = ValidationCategory(rawValue: 6)

    /// The number and its meaning, for people.
    public var description: String { "\(rawValue) (\(meaning))" }

    private var meaning: String {
        switch rawValue {
        case 0: "invalid"
        case 1: "part of the OS"
        case 2: "TestFlight"
        case 3: "development signing"
        case 4: "App Store"
        case 5: "enterprise or ad hoc"
        case 6: "Developer ID"
        case 7...9: "restricted"
        case 10: "other signing"
        default: "unknown"
        }
    }
}
