import Foundation
import HallmarkEmulator
import HallmarkTesting

/// Makes the phones of the demo's fleet, with a likely mix of models and systems.
struct DemoDevices {
    let service: DemoService

    private static let apple = [
        ("iPhone18,1", "26.1"), ("iPhone17,1", "26.1"), ("iPhone17,3", "26.0.1"), ("iPhone16,2", "26.1"),
        ("iPhone15,2", "18.7"), ("iPhone14,5", "18.6.2"), ("iPad14,3", "18.7"), ("iPhone12,1", "17.7"),
        ("iPhone10,3", "16.7.12"),
    ]
    private static let android: [(brand: String, model: String, osVersion: String, monthsBehind: Int)] = [
        ("google", "Pixel 9", "16", 0), ("google", "Pixel 8a", "16", 1), ("samsung", "SM-S921B", "16", 1),
        ("samsung", "SM-A546B", "15", 3), ("motorola", "moto g54 5G", "14", 8), ("Redmi", "M2101K6G", "13", 26),
    ]

    /// Apps with the same `device` run on one phone.
    func appleApp(version: String, signals: [String], device: String) throws -> AnyEmulatedApp {
        var app = try service.newApp()
        (app.model, app.phone.osVersion) = Self.apple.randomElement() ?? Self.apple[0]
        app.appVersion = version
        app.signals = signals
        app.phone.device = device
        return .apple(app)
    }

    func androidApp(version: String, signals: [String], isUnlocked: Bool, at now: Date) throws -> AnyEmulatedApp {
        var app = try service.newAndroidApp()
        let kind = Self.android.randomElement() ?? Self.android[0]
        var facts = app.phone.facts
        facts.brand = kind.brand
        facts.model = kind.model
        facts.osVersion = kind.osVersion
        facts.patchLevel = Self.month(of: now - Double(kind.monthsBehind) * 30 * 86_400)
        facts.isStrongBox = kind.brand == "google"
        facts.isFactoryProvisioned = kind.osVersion < "15"
        facts.isLocked = !isUnlocked
        facts.bootState = isUnlocked ? .unverified : .verified
        app.phone.facts = facts
        app.appVersion = version
        app.signals = signals
        return .android(app)
    }

    /// As `YYYYMM`.
    private static func month(of date: Date) -> Int { Int(date.rfc3339.filter(\.isNumber).prefix(6)) ?? 0 }
}
