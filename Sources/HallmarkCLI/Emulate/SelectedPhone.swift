import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkTesting

/// The phone that a command's options name.
struct SelectedPhone {
    private let arguments: Arguments
    let name: String

    init(_ arguments: Arguments) throws {
        self.arguments = arguments
        name =
            try arguments.parsed("phone", as: "1 to 64 letters, digits, - and _") { name in
                let isPlain = name.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-_".contains($0)) }
                return isPlain && (1...64).contains(name.count) ? name : nil
            } ?? "default"
    }

    /// Creates the phone if it is new, applies the options to it, runs `use`, and saves the phone.
    func use<Value>(_ use: (inout SavedPhone) throws -> Value) throws -> Value {
        let folder = try arguments.stateFolder()
        return try folder.changePhone(named: name) { stored in
            var saved = try stored ?? SavedPhone(app: newApp(in: folder))
            switch saved.app {
            case .apple(let app): saved.app = .apple(try applyingOptions(to: app))
            case .android(let app): saved.app = .android(try applyingOptions(to: app))
            }
            defer { stored = saved }
            return try use(&saved)
        }
    }

    func forget() throws { try arguments.stateFolder().changePhone(named: name) { $0 = nil } }

    private func newApp(in folder: StateFolder) throws -> AnyEmulatedApp {
        let appID = try arguments.parsed("app", as: ServiceRules.appIDForm, ServiceRules.validAppID)
        guard let appID else {
            throw UsageError("\(folder.path.printable) has no phone named \(name) yet. Give --app to make one.")
        }
        if Platform(appID: appID) == .android {
            let packageName = String(appID.dropFirst(Platform.androidPrefix.count))
            let phone = try TestAndroidPhone(packageName: packageName, authority: folder.authority())
            return .android(try EmulatedAndroidApp(phone: phone))
        }
        var phone = try TestPhone(
            appID: appID, authority: folder.authority(), environment: arguments.environment() ?? .production)
        phone.device = name
        return .apple(EmulatedApp(phone: phone, authKey: arguments.has("no-auth-key") ? nil : try PrivateKey()))
    }

    private func applyingOptions(to saved: EmulatedApp) throws -> EmulatedApp {
        try requireSameKey(saved)
        try refuseOptions(["fact", "fresh-facts"], becausePhoneIs: "an Apple phone")
        var app = saved
        app.model = arguments["model"] ?? app.model
        app.phone.isMac = app.model.contains("Mac")
        app.phone.osVersion = arguments["os-version"] ?? app.phone.osVersion
        app.appVersion = arguments["app-version"] ?? app.appVersion
        app.phone.category = try arguments.wholeNumber("category").map(ValidationCategory.init) ?? app.phone.category
        return app
    }

    private func applyingOptions(to saved: EmulatedAndroidApp) throws -> EmulatedAndroidApp {
        guard arguments["app"]?.trimmed ?? saved.appID == saved.appID else {
            throw conflict(with: "a key for \(saved.appID)")
        }
        try refuseOptions(["environment", "no-auth-key", "category"], becausePhoneIs: "an Android phone")
        var facts = saved.phone.facts
        facts.model = arguments["model"] ?? facts.model
        let osVersion = try arguments.parsed("os-version", as: "a version such as 16 or 8.1.0") {
            TestAndroidPhone.Facts.number(ofOSVersion: $0) == nil ? nil : $0
        }
        facts.osVersion = osVersion ?? facts.osVersion
        for assignment in arguments.all("fact") { try AndroidFact.apply(assignment, to: &facts) }
        var app = saved
        app.phone.facts = facts
        app.appVersion = arguments["app-version"] ?? app.appVersion
        return app
    }

    /// A real key never moves to another app or environment.
    private func requireSameKey(_ app: EmulatedApp) throws {
        let phone = app.phone
        let conflict = conflict(
            with:
                "a \(phone.environment) key for \(phone.appID), \(app.authKey == nil ? "without" : "with") an auth key")
        guard arguments["app"]?.trimmed ?? phone.appID == phone.appID else { throw conflict }
        guard try arguments.environment() ?? phone.environment == phone.environment else { throw conflict }
        guard !arguments.has("no-auth-key") || app.authKey == nil else { throw conflict }
    }

    private func conflict(with key: String) -> UsageError {
        UsageError("The phone \(name) already has \(key). Name another with --phone, or run `hallmark emulate reset`.")
    }

    private func refuseOptions(_ options: [String], becausePhoneIs kind: String) throws {
        guard let option = options.first(where: { arguments.has($0) }) else { return }
        throw UsageError("The phone \(name) is \(kind), so --\(option) does not apply. Leave it out.")
    }
}
