import Foundation
import HallmarkAbuse
import HallmarkTestSupport
import Testing

/// `make abuse` runs a whole day.
struct AbuseSimulationTests {
    @Test func theBotnetAndTheSignerAreFlaggedWithinAMinuteAndNoHonestUserIs() async throws {
        let report = try await AbuseSimulation(installs: 50, seconds: 1510, seed: 1).run()
        #expect(report.meetsTargets && report.delays.count == 2, "\(report)")
        #expect(report.honestRequests > 0 && report.refused.isEmpty, "\(report)")
    }

    @Test func theManualShowsThePolicyThatIsSimulated() throws {
        let page = try String(
            contentsOf: projectFolder.appendingPathComponent("docs/guides/limits.md"), encoding: .utf8)
        #expect(page.contains(AbuseSimulation.recommendedPolicy))
    }
}
