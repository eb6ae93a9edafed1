import Foundation
import HallmarkCore
import HallmarkWire

extension Doctor {
    /// The packaged alert uses the same age.
    private static let oldestStatusList: TimeInterval = 3 * 86_400

    /// There is no check for a deployment with no status list. It downloads nothing.
    static func checkStatusList(from source: StatusListSource?, stored: StatusListRecord?, at now: Date) -> [Check] {
        func check(_ status: Check.Status, _ detail: String) -> [Check] { [Check("status list", status, detail)] }
        guard let source else { return [] }
        var record = stored
        var advice = "Check that the service runs and can reach \(source). Its log's fault lines have the cause."
        if case .file(let path) = source {
            do { record = try StatusListCopy.read(path, at: now).record } catch {
                return check(.fault, source.refusal(because: error))
            }
            advice = "Replace \(source) with a new copy of Google's list."
        }
        guard let record else {
            return check(.warning, "None is stored yet, so no revoked Android key is refused. \(advice)")
        }
        let age = record.age(at: now)
        let facts = "It has \(record.entries) entries, and is \(Int(age / 3600)) hours old."
        guard record.entries > 0, age <= oldestStatusList else { return check(.warning, "\(facts) \(advice)") }
        return check(.ok, "\(facts) It is from \(record.source).")
    }
}
