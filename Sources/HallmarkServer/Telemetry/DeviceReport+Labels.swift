import HallmarkWire

/// Anyone can send a report, so its text is mapped to a fixed set of labels before it is counted.
extension DeviceReport {
    private static let systems = ["iOS", "macOS", "tvOS", "watchOS", "visionOS"]

    var claimsUnsupported: Bool { events.contains { $0.hasFailed && $0.code == "unsupported" } }

    /// For example, `iOS 26`. With 17 stages and 2 outcomes, these labels stay under the limit on series.
    var systemLabel: String {
        guard let name = platform == .android ? "Android" : Self.systems.first(where: { $0 == device.os }) else {
            return "other"
        }
        guard let major = Int(device.osVersion.prefix { $0 != "." }), (8...40).contains(major) else { return "other" }
        return "\(name) \(major)"
    }
}

extension DeviceReport.Event {
    private static let stages = [
        "configuration", "storage", "generate_key", "challenge", "attest", "assert", "sign", "register", "renew",
        "delegate", "debug", "device_token", "device_check", "request", "client_attestation", "play_integrity",
    ]

    var hasFailed: Bool { outcome != Self.succeeded }

    var stageLabel: String { Self.stages.first { $0.hasSameBytes(as: stage) } ?? "other" }
}
