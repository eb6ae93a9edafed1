import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkWire

/// The steps that the policy's commands share.
extension Arguments {
    /// Prints the policy's effect, and refuses a policy that would lock most instances out. On a terminal, it asks
    /// before a guard starts to enforce.
    func requireSafe(_ source: Data) async throws {
        // In an emergency, force also skips the wait for a preview.
        guard !has("force") else { return }
        let preview = try await preview(of: source)
        if preview.devices > 0 || !preview.modeChanges.isEmpty {
            Terminal.log(PreviewReport(preview: preview, rowLimit: 0).headline)
        }
        if let warning = preview.warning { Terminal.log(warning) }
        guard !preview.deniesMost else {
            throw Problem(
                .wouldLockOut,
                "That is over half of \(preview.byPlatform?.count ?? 0 > 1 ? "one platform's instances" : "them"), so nothing was changed. If you mean it, add --force."
            )
        }
        let enforcing = preview.modeChanges.filter { $0.value == Guard.Mode.enforce.rawValue }.keys.sorted()
        guard Terminal.isInteractive, !enforcing.isEmpty else { return }
        guard Terminal.confirm("Refuse more requests at \(enforcing.joined(separator: ", "))?") else {
            throw Problem(.wouldLockOut, "You did not answer yes, so nothing was changed.")
        }
    }

    /// Nil if no policy has been applied.
    func newestPolicyRecord() async throws -> PolicyRecord? {
        try await adminClient().call(
            "GET", "/v1/admin/policy/versions", query: ["limit": "1"], as: [String: [PolicyRecord]].self
        )["versions"]?.first
    }

    func preview(of source: Data) async throws -> Preview {
        let days = try parsed("days", as: "a whole number from 1 to 36500") {
            Int($0).flatMap { (1...36_500).contains($0) ? $0 : nil }
        }
        return try await adminClient().call(
            "POST", "/v1/admin/policy/preview", query: ["active_days": days.map(String.init)], body: source,
            as: Preview.self)
    }

    func policySource() throws -> Data {
        let path = try requiredOperand("the policy's file")
        return try path == "-"
            ? Files.read(.standardInput, named: "standard input", limit: Limits.policy)
            : Files.read(path, limit: Limits.policy)
    }
}
