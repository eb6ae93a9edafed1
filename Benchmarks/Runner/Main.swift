import Foundation
import HallmarkAbuse
import HallmarkFaults
import HallmarkSimulation
import HallmarkTestSupport

/// Exits with 1 if a target is missed or a promise is broken.
@main
enum Main {
    private static let usage = """
        the arguments are one of: all [CASES], verifier [CASES], android, service [WORK], receipts [COUNT], hostile, connections, \
        tokens, latency, scaling, compare OTHER_HALLMARK, siege, fleet INSTALLS SEED, abuse INSTALLS SEED, investigation sqlite|postgresql, \
        hsm, status-list sqlite|postgresql, \
        faults sqlite|postgresql|synchronous|asynchronous REQUESTS FAULTS SEED, \
        upgrade PREVIOUS_HALLMARK REQUESTS FAULTS SEED, rollback PREVIOUS_HALLMARK
        """

    static func main() async {
        let words = Array(CommandLine.arguments.dropFirst())
        do { exit(try await run(words.first ?? "", Array(words.dropFirst())) ? 0 : 1) } catch {
            say("The benchmark failed: \(error)")
            exit(1)
        }
    }

    private static func run(_ name: String, _ words: [String]) async throws -> Bool {
        let numbers = words.compactMap { UInt32($0) }.map { Int($0) }
        switch name {
        case "all":
            let isHostileInputBounded = try await HostileInputBenchmark.run().allSatisfy(\.isMet)
            return try await blocking { try measureEverything(cases: words.first) } && isHostileInputBounded
        case "verifier": return try VerifierBenchmark.run(folder: words.first).allSatisfy(\.isMet)
        case "android":
            let chains = try ChainBenchmark.run()
            let renewals = try await blocking { try ServiceBenchmark(phones: 1500).runAndroidRenewals() }
            return (chains + [renewals]).allSatisfy(\.isMet)
        case "service":
            try await blocking { try ServiceBenchmark(phones: 1500).repeatLoad(named: words.first ?? "all") }
        case "receipts": return try await ReceiptBenchmark.run(backlog: numbers.first ?? 100_000)
        case "hostile": return try await HostileInputBenchmark.run().allSatisfy(\.isMet)
        case "connections": return try await blocking { try ConnectionBenchmark.run().allSatisfy(\.isMet) }
        case "tokens":
            return try await blocking { try ServiceBenchmark(phones: 500).runTokenChecks().allSatisfy(\.isMet) }
        case "latency": return try await blocking { try LatencyBenchmark.run().isMet }
        case "scaling": try await blocking { try ScalingBenchmark.run() }
        case "compare" where words.count == 1:
            try await blocking { try ServiceBenchmark(phones: 1500).compare(with: words[0]) }
        case "siege": say(try Siege.run())
        case "fleet" where numbers.count == 2 && numbers[0] > 0:
            return try await simulate(installs: numbers[0], seed: UInt64(numbers[1]))
        case "abuse" where numbers.count == 2:
            let seed = UInt64(numbers[1])
            let usual = try await AbuseSimulation(installs: numbers[0], seed: seed).run()
            say("With the default policy:\n\(usual)")
            let strict = try await AbuseSimulation(
                installs: numbers[0], policy: AbuseSimulation.recommendedPolicy, seed: seed
            ).run()
            say("With the recommended policy:\n\(strict)")
            return usual.meetsTargets
        case "investigation" where words.count == 1:
            return try await blocking { try InvestigationBenchmark(onPostgreSQL: words[0] == "postgresql").run() }
        case "hsm": try await blocking { try HSMBenchmark().run() }
        case "status-list" where words.count == 1:
            return try await blocking { try StatusListBenchmark(onPostgreSQL: words[0] == "postgresql").run() }
        case "faults" where numbers.count == 3:
            guard let engine = FaultRun.Engine(rawValue: words[0]) else { throw BenchmarkError(description: usage) }
            return try breakThings(
                FaultRun(engine, requests: numbers[0], faults: numbers[1], seed: UInt64(numbers[2])),
                withDisk: engine == .sqlite)
        case "upgrade" where words.count == 4 && numbers.count == 3:
            var run = FaultRun(.postgresql, requests: numbers[0], faults: numbers[1], seed: UInt64(numbers[2]))
            run.previousRelease = words[0]
            return try breakThings(run, withDisk: false)
        case "rollback" where words.count == 1:
            let report = try UpgradeUnderLoad(from: words[0], requestsBetweenSteps: 3000).run()
            say("\(report)")
            return report.breaches.isEmpty
        default: throw BenchmarkError(description: usage)
        }
        return true
    }

    private static func measureEverything(cases: String?) throws -> Bool {
        let connections = try ConnectionBenchmark.run()
        try Cores.pin(to: Cores.service)
        let (verifier, policy) = try (VerifierBenchmark.run(folder: cases), PolicyBenchmark.run())
        let figures = try verifier + ChainBenchmark.run() + ServiceBenchmark().run() + connections
        try Chart.svg(of: figures).write(
            toFile: projectFolder.path + "/.build/performance.svg", atomically: true, encoding: .utf8)
        say("The chart is in .build/performance.svg.")
        return (figures + [policy]).allSatisfy(\.isMet)
    }

    private static func breakThings(_ plan: FaultRun, withDisk: Bool) throws -> Bool {
        var run = plan
        run.disk = withDisk ? SmallDisk() : nil
        if withDisk, run.disk == nil { say("Skipped: the full disk, since mounting a small one takes root.") }
        let report = try run.run()
        say("\(report)")
        // A service that refuses everything breaks no promise.
        let total = report.outcomes.values.reduce(0, +)
        return report.breaches.isEmpty
            && ["admitted", "replayed"].allSatisfy { report.outcomes[$0, default: 0] > total / 20 }
    }

    private static func simulate(installs: Int, seed: UInt64) async throws -> Bool {
        let month = try await MonthOfFaults(installs: installs, seed: seed).run()
        print(month)
        let spread = try await HerdAfterOutage(installs: installs, seed: seed, hasJitter: true).run()
        let bunched = try await HerdAfterOutage(installs: installs, seed: seed, hasJitter: false).run()
        print("After an outage, with jitter: \(spread)\nWith jitter off: \(bunched)")
        return month.brokenPromises.isEmpty && spread.refreshes > installs / 4
            && spread.busiestMinute * 5 <= bunched.busiestMinute
    }
}
