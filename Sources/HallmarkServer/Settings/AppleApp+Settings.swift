import HallmarkApple
import HallmarkCore
import HallmarkWire

extension AppleApp {
    package static let idForm =
        "an App ID: a prefix of ten capitals and digits (usually the team ID), a dot, and the bundle ID"

    package static func isValid(id: String) -> Bool {
        let prefix = id.prefix(10)
        let bundle = id.dropFirst(11)
        return id.allSatisfy(\.isASCII) && prefix.allSatisfy { $0.isUppercase || $0.isNumber }
            && id.dropFirst(10).first == "." && !bundle.isEmpty
            && bundle.allSatisfy { $0.isLetter || $0.isNumber || "-._".contains($0) }
    }

    static func environments(from value: SettingValue) throws -> Set<AppAttestEnvironment> {
        Set(
            try value.list(allowingNone: false).map {
                try $0.parsed(as: "production or development") { AppAttestEnvironment(rawValue: $0.lowercased()) }
            })
    }

    init(_ item: SettingValue) throws {
        self.init(id: "")
        for (name, value) in try item.members(example: "{ id: … }") {
            switch name {
            case "id": id = try Self.id(from: value)
            case "environments": environments = try Self.environments(from: value)
            case "require_auth_key": requiresAuthKey = try value.bool()
            case "device_check_grants": grantsByDeviceCheck = try value.bool()
            case "extra_categories": extraCategories = Set(try value.list().map(Self.extraCategory))
            case _ where OAuthClient.fields.contains(name): break
            default:
                let names = ["id", "environments", "require_auth_key", "device_check_grants", "extra_categories"]
                throw value.isUnknown(name, among: names + OAuthClient.fields)
            }
        }
        guard !id.isEmpty else { throw SettingError("\(item.place) needs an id, such as ABCDE12345.com.example.app.") }
    }

    static func id(from value: SettingValue) throws -> String {
        try value.parsed(as: idForm) { isValid(id: $0) ? $0 : nil }
    }

    private static func extraCategory(from value: SettingValue) throws -> ValidationCategory {
        try value.parsed(as: "5 (enterprise or ad hoc) or 6 (Developer ID)") {
            ["5": .enterprise, "6": .developerID][$0]
        }
    }
}
