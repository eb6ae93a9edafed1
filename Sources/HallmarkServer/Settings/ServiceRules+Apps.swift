import HallmarkAndroid
import HallmarkApple
import HallmarkCore
import HallmarkWire

extension ServiceRules {
    /// An app named only by its ID keeps what an earlier source said of it, so that a flag cannot silently weaken a file.
    mutating func setApps(to value: SettingValue) throws {
        let earlier = self
        apps = []
        androidApps = []
        oauthClients = [:]
        for item in try value.valuesOrObjects() {
            let isObject = if case .object = item.json { true } else { false }
            let id = try Self.appID(from: isObject ? Self.idField(of: item) : item)
            guard !appIDs.contains(id) else {
                throw SettingError(
                    "\(value.place) names \(id) twice. Keep one, and list its environments or signers together.")
            }
            switch Platform(appID: id) {
            case .apple:
                apps.append(try isObject ? AppleApp(item) : earlier.apps.first { $0.id == id } ?? AppleApp(id: id))
            case .android:
                let named = earlier.androidApps.first { $0.id == id } ?? AndroidAppSettings(id: id, signers: [])
                let app = try isObject ? AndroidAppSettings(item, id: id) : named
                try app.requireSigner(at: item.place)
                androidApps.append(app)
            }
            oauthClients[id] = try isObject ? OAuthClient(app: item) : earlier.oauthClients[id]
        }
    }

    package static let appIDForm = "\(AppleApp.idForm); or \(AndroidAppSettings.idForm)"

    /// Nil unless it is the ID of an app on either platform.
    package static func validAppID(_ text: String) -> String? {
        AppleApp.isValid(id: text) || AndroidAppSettings.isValid(id: text) ? text : nil
    }

    static func appID(from value: SettingValue) throws -> String {
        try value.parsed(as: appIDForm, validAppID)
    }

    private static func idField(of item: SettingValue) throws -> SettingValue {
        guard let field = try item.members(example: "{ id: … }").first(where: { $0.name == "id" }) else {
            throw SettingError("\(item.place) needs an id, such as ABCDE12345.com.example.app.")
        }
        return field.value
    }
}
