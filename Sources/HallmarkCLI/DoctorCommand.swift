import Foundation
import HallmarkServer
import HallmarkWire

extension Command {
    static let doctor = Command(
        name: "doctor",
        summary: "Check the settings, the database, the HSM, Apple's key and the clock, and say how to fix each fault.",
        options: [
            Option("contact-apple", help: "Also make one call to Apple, to try the key and compare clocks."), .json,
        ] + Option.ofService,
        notes:
            "Run it as the service's user, with the options and variables that `hallmark serve` gets. It changes nothing."
    ) { arguments in
        let checks: [Doctor.Check]
        do {
            let doctor = try Doctor(
                settings: arguments.serviceSettings(), roots: arguments.trustRoots())
            checks = await doctor.examine(contactingApple: arguments.has("contact-apple"))
        } catch let error as SettingError {
            checks = [Doctor.Check("settings", .fault, "\(error)")]
        }
        _ = try arguments.show(["checks": checks]) { _ in
            let marks: [Doctor.Check.Status: String] = [.ok: Terminal.tick, .warning: "!", .fault: Terminal.cross]
            return checks.map { "\(marks[$0.status] ?? "") \(Terminal.bold($0.subject.padded(to: 9)))  \($0.detail)" }
                .joined(separator: "\n")
        }
        return checks.contains { $0.status == .fault } ? .failure : .success
    }
}
