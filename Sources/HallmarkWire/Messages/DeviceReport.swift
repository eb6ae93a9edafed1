/// A batch of events from a phone. It is not authenticated, and never affects a decision.
package struct DeviceReport: Sendable, Codable {
    package struct Event: Sendable, Codable, Equatable {
        package static let succeeded = "succeeded"
        package static let failed = "failed"

        package let stage: String
        package let outcome: String
        package let code: String?
        package let milliseconds: Double?
        package let keyHash: String?

        private enum CodingKeys: String, CodingKey {
            case stage, outcome, code
            case milliseconds = "duration_ms"
            case keyHash = "key_hash"
        }

        package init(stage: String, outcome: String, code: String?, milliseconds: Double, keyHash: String?) {
            self.stage = stage
            self.outcome = outcome
            self.code = code
            self.milliseconds = milliseconds
            self.keyHash = keyHash
        }
    }

    package let bundleID: String
    package let device: Device
    package let events: [Event]
    package var platform: Platform?

    private enum CodingKeys: String, CodingKey {
        case bundleID = "bundle_id"
        case device, events, platform
    }

    package init(bundleID: String, device: Device, events: [Event]) {
        self.bundleID = bundleID
        self.device = device
        self.events = events
    }

    package func validate() throws {
        guard events.count <= Limits.reportEvents else {
            throw Problem(.malformed, "events has \(events.count) items, and the limit is \(Limits.reportEvents).")
        }
        try bundleID.validateAsLabel("bundle_id", limit: 256)
        try device.validate()
        for event in events {
            let labels = [
                ("stage", event.stage), ("outcome", event.outcome), ("code", event.code), ("key_hash", event.keyHash),
            ]
            for (name, label) in labels where label != "" {
                try label?.validateAsLabel("events: \(name)", limit: Limits.deviceField)
            }
        }
    }
}
