import Foundation
import HallmarkCore

extension Doctor {
    /// There is no check for a policy that fits the settings.
    static func checkPolicy(_ source: String?, rules: ServiceRules) -> [Check] {
        guard let source else { return [] }
        do {
            let warning = try Policy(parsing: Data(source.utf8)).warning(in: rules.policyScope)
            return warning.map { [Check("policy", .warning, $0)] } ?? []
        } catch {
            return [Check("policy", .fault, "The policy in force cannot be read, so upgrade Hallmark: \(error)")]
        }
    }
}
