import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

/// The end of a rolling upgrade, carried out with the real command on a database that both releases have served.
struct RollingUpgrade {
    let previous: ServiceProcess
    let current: ServiceProcess
    let databaseURL: String

    /// The previous release cannot parse a no-break space.
    private static let newPolicy = "{\u{A0}}"

    /// Returns the expectations that did not hold. It leaves the previous release stopped.
    func finish() throws -> [String] {
        var breaches: [String] = []
        func expect(_ isMet: Bool, otherwise breach: String) { if !isMet { breaches.append(breach) } }

        let earlyPolicy = try applyNewPolicy()
        expect(earlyPolicy.body.text.contains("hallmark database finalize"), otherwise: "new policy not refused")
        let earlyFinalize = try Self.finalize(databaseURL)
        expect(earlyFinalize.status == 1, otherwise: "finalized beside the previous release")
        expect(earlyFinalize.output.contains("older release"), otherwise: "finalize said: \(earlyFinalize.output)")

        // The refusal must have changed nothing, so the previous release still starts.
        try previous.stop(with: SIGTERM)
        try previous.start()
        try previous.stop(with: SIGTERM)
        let lateFinalize = try Self.finalize(databaseURL)
        expect(lateFinalize.status == 0, otherwise: "finalize failed: \(lateFinalize.output)")
        expect((try? previous.start()) == nil, otherwise: "previous release started after finalize")
        expect(previous.log.contains("a newer Hallmark"), otherwise: "previous release did not name the newer schema")
        expect(try applyNewPolicy().status == 200, otherwise: "new policy refused after finalize")
        try current.waitUntilReady()
        return breaches
    }

    private func applyNewPolicy() throws -> RawReply {
        let request = PlainClient.request(
            "PUT", "/v1/admin/policy", headers: ["Authorization: Bearer \(adminKey)"], body: Self.newPolicy.bytes)
        return try PlainClient(port: current.privatePort).exchange(request)
    }

    static func finalize(_ databaseURL: String) throws -> (status: Int32, output: String) {
        let folder = try TemporaryFolder()
        let settings = [
            "HALLMARK_APPS": appID, "HALLMARK_SECRET": ServiceProcess.secret, "HALLMARK_DATABASE": databaseURL,
        ]
        let command = try Program(
            [Program.built("hallmark"), "database", "finalize"], variables: settings, log: folder["log"])
        return try (command.wait(), folder.read("log").text)
    }
}
