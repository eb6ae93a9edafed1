/// A phone's model and versions, as the app reports them. Policy uses them, but they are not attested.
package struct Device: Sendable, Codable, Equatable {
    package var model: String
    package var os: String?
    package var osVersion: String
    package var osBuild: String?
    package var appVersion: String?

    private enum CodingKeys: String, CodingKey {
        case model, os
        case osVersion = "os_version"
        case osBuild = "os_build"
        case appVersion = "app_version"
    }

    package init(model: String, os: String?, osVersion: String, osBuild: String?, appVersion: String?) {
        self.model = model
        self.os = os
        self.osVersion = osVersion
        self.osBuild = osBuild
        self.appVersion = appVersion
    }

    func validate() throws {
        try model.validateAsLabel("device.model", limit: Limits.deviceField)
        try osVersion.validateAsLabel("device.os_version", limit: Limits.deviceField)
        for (name, value) in [("os", os), ("os_build", osBuild), ("app_version", appVersion)] where value != "" {
            try value?.validateAsLabel("device.\(name)", limit: Limits.deviceField)
        }
    }
}

extension String {
    /// For text that is stored and later shown. PostgreSQL cannot hold a zero byte, and no label needs one.
    package func validateAsLabel(_ field: String, limit: Int) throws {
        try Limits.require(utf8.count, atMost: limit, for: field)
        guard !isEmpty else { throw Problem(.malformed, "\(field) is empty.") }
        guard !utf8.contains(where: { $0 < 0x20 || $0 == 0x7F }) else {
            throw Problem(.malformed, "\(field) holds a control character. Check for a trailing zero byte or newline.")
        }
    }
}
