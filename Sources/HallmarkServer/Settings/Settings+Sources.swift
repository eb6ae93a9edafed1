import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkPKCS11
import HallmarkWire

extension Settings {
    /// A setting given on the command line.
    package struct Flag {
        let spelling: String
        let setting: String
        let text: String

        package init(_ spelling: String, setting: String, text: String) {
            self.spelling = spelling
            self.setting = setting
            self.text = text
        }
    }

    package static let secretVariable = "HALLMARK_SECRET"
    package static let newSecretVariable = "HALLMARK_NEW_SECRET"
    package static let adminURLVariable = "HALLMARK_ADMIN_URL"
    package static let fileVariable = "HALLMARK_CONFIG"

    /// Reads the file, then the `HALLMARK_*` variables, then the flags. Later ones win.
    package init(file: String?, variables: [String: String], flags: [Flag], needsApps: Bool = true) throws {
        self.init()
        // An empty variable is how shells and Compose files leave one unset.
        let variables = variables.filter { $0.key.hasPrefix("HALLMARK_") && !$0.value.isEmpty }
        var given = try (file ?? variables[Self.fileVariable]).map(Self.values(inFile:)) ?? []
        given += try values(in: variables)
        given += flags.map { ($0.setting, SettingValue(.string($0.text), place: $0.spelling, source: .flags)) }
        // `environment` applies to the apps that are left once all else is read.
        for (name, value) in given where name != "environment" { try set(name, to: value) }
        for (name, value) in given where name == "environment" { try set(name, to: value) }
        if needsApps {
            try requireApps()
            rules.apple = try apple.resolved()
            rules.signing?.readPIN(from: variables)
            do { rules.adminKey = try variables[AdminKey.variable].map(AdminKey.init) } catch {
                throw SettingError("\(error)")
            }
        }
        apple = AppleSettings()
        secret = variables[Self.secretVariable].map(Secret.init)
        newSecret = variables[Self.newSecretVariable].map(Secret.init)
        try validate()
        try checkRoutes()
        if needsApps { warnOfIneffectiveSettings(given: given.map(\.0)) }
    }

    private mutating func warnOfIneffectiveSettings(given names: [String]) {
        func warn(_ setting: String, because cause: String) {
            warnings.append("\(setting) has no effect, because \(cause).")
        }
        if database != nil, names.contains("data") { warn("data", because: "database is set") }
        if secret != nil, secretFile != nil { warn("secret_file", because: "\(Self.secretVariable) is set") }
        if newSecret != nil, newSecretFile != nil {
            warn("new_secret_file", because: "\(Self.newSecretVariable) is set")
        }
        if !rules.certificateFiles.isEmpty, rules.oauthClients.isEmpty {
            warn("signing_certificates", because: "no app has an oauth_client_id")
        }
        if rules.apple.key == nil, names.contains(where: { $0.hasPrefix("apple") }) {
            warn("apple", because: "it has no team_id, key_id and key_file")
        }
        if rules.apple.key == nil, rules.apps.contains(where: \.grantsByDeviceCheck) {
            warn("device_check_grants", because: "it needs an Apple key. Set apple")
        }
    }

    private static func values(inFile path: String) throws -> [(String, SettingValue)] {
        let members: [String: JSONValue]
        do {
            members = try JSON.decodeFile(
                [String: JSONValue].self, from: Files.read(path, limit: 1024 * 1024), name: path.printable)
        } catch {
            throw SettingError("\(error)")
        }
        let folder = URL(fileURLWithPath: path).deletingLastPathComponent()
        return try members.sorted { $0.key < $1.key }.compactMap { name, member in
            let value = SettingValue(
                member, place: "\(path.printable): \(name.printable)", source: .file(folder: folder))
            if name == "environment" || name == "environments" {
                throw SettingError("\(value.place) belongs inside an app: apps: [{ id: …, environments: […] }].")
            }
            guard names.contains(name) else { throw value.isUnknown(name, among: names) }
            return member == .null ? nil : (name, value)
        }
    }

    private mutating func values(in variables: [String: String]) throws -> [(String, SettingValue)] {
        let prefix = "HALLMARK_"
        let settings = (Self.names + ["environment"] + AppleSettings.fields.map { "apple_\($0)" }).map {
            $0.uppercased()
        }
        let known =
            settings
            + [
                Self.secretVariable, Self.newSecretVariable, Self.fileVariable, AdminKey.variable,
                Self.adminURLVariable, PKCS11Settings.pinVariable,
            ].map {
                String($0.dropFirst(prefix.count))
            }
        var values: [(String, SettingValue)] = []
        var unknown: [String] = []
        for (variable, text) in variables.sorted(by: { $0.key < $1.key }) {
            let name = String(variable.dropFirst(prefix.count))
            if settings.contains(name) {
                values.append((name.lowercased(), SettingValue(.string(text), place: variable, source: .variables)))
            }
            if known.contains(name) { continue }
            if let meant = Spelling.nearest(to: name, among: known) {
                throw SettingError("\(variable.printable) is not a setting. Did you mean \(prefix)\(meant)?")
            }
            // An unknown variable is not an error, because Kubernetes sets HALLMARK_PORT and others for a service named hallmark.
            unknown.append(variable.printable)
        }
        if !unknown.isEmpty {
            warnings.append("These are not settings, and have no effect: \(unknown.joined(separator: ", ")).")
        }
        return values
    }
}
