import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkTesting

/// The scenes in which Apple's servers recognise a phone that has a new key.
extension DemoScenario {
    func showRepeatedTrial() async throws {
        for isReinstall in [false, true] {
            var request = BitsRequest(deviceToken: try service.authority.deviceToken(for: "the thrifty phone"))
            request.bit = 0
            let reply = try await service.backend.call(
                "POST", "/v1/device-check/claim", body: JSON.encode(request), as: [String: JSONValue].self)
            guard reply["claimed"] == .bool(!isReinstall) else { throw DemoError("a claim got the wrong answer") }
            Terminal.print(
                "   \(isReinstall ? Terminal.cross : Terminal.tick) POST /v1/device-check/claim: 200, \(try JSON.text(reply))\n     "
                    + (isReinstall
                        ? "The token is new, but Apple knows the phone: no second trial."
                        : "The first request gets its trial."))
        }
    }

    func showKeyFarm() async throws {
        let threshold = 3
        _ = try await service.backend.call(
            "PUT", "/v1/admin/policy", body: Data("{ thresholds: { risk_metric: \(threshold) } }".utf8))
        var apps: [EmulatedApp] = []
        for _ in 0...threshold + 1 {
            var app = try service.newApp()
            app.phone.device = "the farm's phone"
            _ = try await client.send(app.registration(service: url, challenge: client.challenge()))
            apps.append(app)
        }
        Terminal.print(
            "     It enrols \(apps.count) keys. The service exchanges their receipts in the background, and policy allows \(threshold)."
        )
        for _ in 0..<200 {
            for index in apps.indices {
                let shown = try await service.backend.call(
                    "GET", "/v1/admin/instances/\(apps[index].instanceID.hex)", as: InstanceSummary.self)
                guard shown.riskMetric == apps.count else { continue }
                try await expectGrant(
                    apps[index].renewal(service: url, challenge: client.challenge()), flags: ["risk_metric"])
                return
            }
            try await Task.sleep(for: .milliseconds(100))
        }
        throw DemoError("no risk metric came")
    }
}
