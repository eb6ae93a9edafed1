public import Foundation

/// What an operator tells the SDK to do. A new value holds the defaults. Times are in seconds.
public struct RemoteConfiguration: Sendable, Equatable, Codable {
    /// The kill switch: false stops everything.
    public var isEnabled = true
    /// The share of phones, from 0 to 100, that may make a new key. Existing keys keep working.
    public var rolloutPercent: Double = 100
    /// A token's age at which a refresh becomes due.
    public var refreshAfter: TimeInterval = 1200
    /// The shortest random delay before a refresh that is due.
    public var jitterMinimum: TimeInterval = 60
    /// The longest random delay before a refresh that is due.
    public var jitterMaximum: TimeInterval = 1800
    /// How many times a failed refresh is retried before the app next comes to the foreground.
    public var maximumRetries = 5
    /// How many keys may be attested in 24 hours, besides each account's first. The limit keeps a retry loop from
    /// filling the database, and from raising an iPhone's risk metric.
    public var keysPerDay = 3
    /// How long this configuration is kept before asking again.
    public var expiresIn: TimeInterval = 3600
    /// How often an Android app sends fresh certified facts. Nil leaves it at the SDK's default.
    package var refreshFactsAfter: TimeInterval?

    private enum CodingKeys: String, CodingKey {
        case isEnabled = "enabled"
        case rolloutPercent = "rollout_percent"
        case refreshAfter = "refresh_after"
        case jitterMinimum = "jitter_min"
        case jitterMaximum = "jitter_max"
        case maximumRetries = "max_retries"
        case keysPerDay = "keys_per_day"
        case expiresIn = "expires_in"
        case refreshFactsAfter = "refresh_facts_after"
    }

    /// Makes the defaults.
    public init() {}

    /// Reads the reply of `/v1/config`. A field that is absent keeps its default.
    public init(from decoder: any Decoder) throws {
        let fields = try decoder.container(keyedBy: CodingKeys.self)
        func read<Value: Decodable>(_ value: inout Value, _ key: CodingKeys) throws {
            value = try fields.decodeIfPresent(Value.self, forKey: key) ?? value
        }
        try read(&isEnabled, .isEnabled)
        try read(&rolloutPercent, .rolloutPercent)
        try read(&refreshAfter, .refreshAfter)
        try read(&jitterMinimum, .jitterMinimum)
        try read(&jitterMaximum, .jitterMaximum)
        try read(&maximumRetries, .maximumRetries)
        try read(&keysPerDay, .keysPerDay)
        try read(&expiresIn, .expiresIn)
        try read(&refreshFactsAfter, .refreshFactsAfter)
    }
}
