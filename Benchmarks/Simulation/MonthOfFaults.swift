import Foundation
import HallmarkClient
import HallmarkTestSupport

/// Simulates a fleet for 28 days with faults and two days without.
///
/// The rates of faults are our own choice, not field data. Once faults stop, each app asks every minute until it has a token.
package struct MonthOfFaults {
    /// Deliberate bugs that break the SDK's promises, to show that the checks can fail.
    package enum InjectedBug: Sendable {
        case generousBudget, transientFaultsReplaceKeys, appleNeverRecovers
    }

    private let count: Int
    private let seed: UInt64
    private let intensity: Double
    private let bug: InjectedBug?

    /// `intensity` multiplies the rate of every fault, so that a small fleet meets them all.
    package init(installs: Int, seed: UInt64, intensity: Double = 1, bug: InjectedBug? = nil) {
        count = installs
        self.seed = seed
        self.intensity = intensity
        self.bug = bug
    }

    package func run() async throws -> FleetReport {
        let world = try await World()
        let queue = EventQueue(clock: world.clock)
        let start = world.clock.now
        let schedule = FaultSchedule(start: start, intensity: intensity, bug: bug)
        if bug == .generousBudget {
            var generous = RemoteConfiguration()
            generous.keysPerDay = 50
            world.configuration.withLock { $0 = generous }
        }
        var seeds = SeededRandom(seed: seed)
        let installs = (0..<count).map {
            Install(number: $0, in: world, queue: queue, schedule: schedule, seed: seeds.next())
        }
        for install in installs { install.planMonth() }

        queue.at(start + 4 * day) { try await world.backUpDatabase() }
        queue.at(start + 15 * day) {
            try await world.restoreDatabase()
            schedule.record("database restored")
            for install in installs { try await install.recordDatabaseRestore() }
        }
        try await queue.run()
        return FleetReport(of: installs, faultCounts: schedule.faultCounts.withLock { $0 })
    }
}

/// Decides which faults happen and when, and counts them.
final class FaultSchedule: Sendable {
    let start: Date
    let intensity: Double
    let bug: MonthOfFaults.InjectedBug?
    let faultCounts = Locked<[String: Int]>([:])

    init(start: Date, intensity: Double, bug: MonthOfFaults.InjectedBug?) {
        self.start = start
        self.intensity = intensity
        self.bug = bug
    }

    var faultsEnd: Date { start + 28 * day }
    var end: Date { start + 30 * day }

    func record(_ what: String) { faultCounts.withLock { $0[what, default: 0] += 1 } }

    func occurs(_ what: String, _ percent: Double, _ random: inout SeededRandom) -> Bool {
        let occurs = random.chance(percent * intensity)
        if occurs { record(what) }
        return occurs
    }

    func fault(in step: Step, at now: Date, _ random: inout SeededRandom) -> Fault? {
        if step == .attest, bug == .appleNeverRecovers { return .fail(PlatformError.serverUnavailable) }
        guard now < faultsEnd else { return nil }
        let days = now.timeIntervalSince(start) / day
        if occurs("kill", 0.3, &random) { return random.chance(50) ? .killBefore : .killAfter }
        switch step {
        case .read:
            return nil
        case .write:
            return occurs("failed write", 0.3, &random) ? .fail(TestFailure("no space")) : nil
        case .call:
            if [5..<5.25, 20..<20.5].contains(where: { $0.contains(days) }) {
                return recorded("call in a service outage", .reply(ServiceReply(status: 503)))
            }
            if occurs("lost reply", 1, &random) { return .loseReply }
            if occurs("garbled reply", 0.3, &random) {
                return .reply(ServiceReply(status: random.pick([200, 429, 500, 502]), body: "<html>".bytes))
            }
        case .attest where [1..<1.5, 15..<15.5].contains(where: { $0.contains(days) }):
            return recorded("attestation in an Apple outage", .fail(PlatformError.serverUnavailable))
        default:
            if step == .assert, bug == .transientFaultsReplaceKeys, random.chance(25) {
                return .fail(PlatformError.invalidKey)
            }
            if occurs("transient system failure", 0.3, &random) { return .fail(PlatformError.unknownSystemFailure) }
        }
        return step != .sign && occurs("hung call", 0.3, &random) ? .hang : nil
    }

    private func recorded(_ what: String, _ fault: Fault) -> Fault {
        record(what)
        return fault
    }
}
