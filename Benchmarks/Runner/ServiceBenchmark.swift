import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport

/// Measures the whole service's CPU against the signatures that each request needs. It blocks, and needs Linux.
struct ServiceBenchmark {
    private typealias Work = LoadedService.Work
    /// Microseconds for each request, at saturation, and the rate that was reached.
    private typealias Cost = (service: Double, postgres: Double, perSecond: Double)

    private let p256: Floor
    private let p384: Floor
    private let fleet: Fleet

    private static let rounds = 11
    /// Long enough to meet checkpoints and background jobs.
    private static let steadySeconds = 10.0

    init(phones: Int = 4000) throws {
        try Cores.pin(to: Cores.load)
        (p256, p384) = try (Floor(curve: "P-256"), Floor(curve: "P-384"))
        fleet = Fleet(size: phones)
    }

    func run() throws -> [Figure] {
        let (large, small) = try (LoadedService(fleet, instances: 1_000_000), LoadedService(fleet, instances: 100_000))
        say("SQLite, with a million instances")
        var figures = try Work.allCases.map { try cost(of: $0, on: large).announced() }
        figures += try [
            Figure(
                "A renewal at a million instances ÷ at 100,000", rounds: Self.rounds, target: (1.25, 1.1),
                floor: { try cpu(for: .renewal, on: small).service },
                subject: { try cpu(for: .renewal, on: large).service }
            ).announced()
        ]
        for work in Work.allCases { try reportSpeed(of: work, on: large) }
        figures += try TokenBenchmark(large).run()
        figures.append(peakMemory(of: large))
        figures.append(try runAndroidRenewals())

        say("PostgreSQL, with 100,000 instances, sharing the load's core")
        let shared = try LoadedService(fleet, instances: 100_000, onPostgreSQL: true)
        for work in Work.allCases { try reportSpeed(of: work, on: shared) }
        figures.append(try StatementBenchmark.run(on: shared))
        try reportSlowSyncs()
        return figures
    }

    /// The part of ``run()`` that is about token checks from memory, on smaller tables.
    func runTokenChecks() throws -> [Figure] {
        let figures = try TokenBenchmark(LoadedService(fleet, instances: 100_000)).run()
        let shared = try LoadedService(fleet, instances: 50_000, onPostgreSQL: true)
        return try figures + [StatementBenchmark.run(on: shared)]
    }

    /// Both platforms renew with one service, in alternating rounds.
    func runAndroidRenewals() throws -> Figure {
        let service = try LoadedService(fleet, instances: 100_000, servesAndroid: true)
        let android = try AndroidFleet(size: fleet.phones.count, on: service)
        return try Figure(
            "Android's renewal ÷ Apple's", rounds: Self.rounds, target: (1.0, 1.0),
            floor: { try cpu(for: .renewal, on: service).service },
            subject: { try cpu(for: android.renewals(count: Self.count(of: .renewal)), on: service).service }
        ).announced()
    }

    /// Measures requests against another build of `hallmark`, in alternating rounds.
    func compare(with executable: String) throws {
        let ours = try LoadedService(fleet, instances: 100_000)
        let other = try LoadedService(fleet, instances: 100_000, executable: executable)
        for work in [Work.renewal, .assertionCheck, .tokenCheck] {
            _ = try Figure(
                "This build's \(work.rawValue) ÷ the other's", rounds: Self.rounds,
                floor: { try cpu(for: work, on: other).service }, subject: { try cpu(for: work, on: ours).service }
            ).announced()
        }
    }

    /// For profiling: keeps one sort of load on one service.
    func repeatLoad(named name: String) throws {
        let service = try LoadedService(fleet, instances: 100_000)
        say("The service is process \(service.process.id).")
        for work in Work.allCases where name == "all" || work.rawValue.hasPrefix(name) {
            _ = try cost(of: work, on: service).announced()
        }
    }

    private func peakMemory(of service: LoadedService) -> Figure {
        Figure(
            title: "Peak memory in MB, with a million instances",
            ratios: [Double(megabytes("VmHWM", of: service.process.id))], target: (100, 60)
        ).announced()
    }

    private func cost(of work: Work, on service: LoadedService) throws -> Figure {
        let (title, target, signatures): (String, (Double, Double), () throws -> Void) =
            switch work {
            case .renewal:
                (
                    "Renewal ÷ (2 verifications + 1 signature)", (2.7, 2.0),
                    { _ = try (p256.verify(times: 2), p256.sign()) }
                )
            case .registration:
                (
                    "Registration ÷ (1 P-384, 3 P-256 verifications + 1 signature)", (2.2, 1.8),
                    { _ = try (p384.verify(), p256.verify(times: 3), p256.sign()) }
                )
            case .assertionCheck:
                ("Check at the assertion level ÷ one P-256 verification", (3.4, 2.5), { try p256.verify() })
            case .tokenCheck: ("Check of a token seen before ÷ the same", (1.0, 0.5), { try p256.verify() })
            }
        return try Figure(
            title, rounds: Self.rounds, target: target,
            floor: {
                try Cores.onServiceCore {
                    try microseconds(each: work == .registration ? 60 : 600) { _ in try signatures() }
                }
            },
            subject: { try cpu(for: work, on: service).service })
    }

    private func cpu(for work: Work, on service: LoadedService) throws -> Cost {
        try cpu(for: service.load(of: work, count: Self.count(of: work)), on: service)
    }

    private func cpu(for load: Load, on service: LoadedService) throws -> Cost {
        let before = try (Cores.cpuMicroseconds(of: service.process.id), service.postgresMicroseconds)
        let timing = try load.send()
        let count = Double(load.requests.count)
        return try (
            (Cores.cpuMicroseconds(of: service.process.id) - before.0) / count,
            (service.postgresMicroseconds - before.1) / count, timing.perSecond
        )
    }

    private func reportSpeed(of work: Work, on service: LoadedService) throws {
        let samples = try (0..<4).map { _ in try cpu(for: work, on: service) }.dropFirst()
        let rate = samples.map(\.perSecond).percentile(50)
        let (steady, id) = (try service.load(of: work, count: Int(rate / 2 * Self.steadySeconds)), service.process.id)
        let before = try (Cores.cpuMicroseconds(of: id), service.postgresMicroseconds)
        let halfway = try steady.send(rate: rate / 2).latencies
        let halfwayCPU = try [Cores.cpuMicroseconds(of: id) - before.0, service.postgresMicroseconds - before.1].map {
            $0 / Double(steady.requests.count)
        }
        let alone = try service.load(of: work, count: 100).send(connections: 1).latencies
        say(
            String(
                format:
                    "%@: %.0f a second; at half that, p50 %.2f ms and p99 %.1f ms; alone %.2f ms. CPU in µs, saturated and at half: the service %.0f and %.0f, PostgreSQL %.0f and %.0f.",
                work.rawValue, rate, halfway.percentile(50), halfway.percentile(99), alone.percentile(50),
                samples.map(\.service).percentile(50), halfwayCPU[0],
                samples.map(\.postgres).percentile(50), halfwayCPU[1]))
    }

    private func reportSlowSyncs() throws {
        let folder = try TemporaryFolder()
        let library = folder["slow_sync.so"]
        guard
            try Program(["cc", "-shared", "-fPIC", "-o", library, projectFolder.path + "/Benchmarks/slow_sync.c"])
                .wait() == 0
        else {
            throw BenchmarkError(description: "cc cannot build slow_sync.c")
        }
        for onPostgreSQL in [false, true] {
            let service = try LoadedService(
                Fleet(size: 500), instances: 1000, onPostgreSQL: onPostgreSQL, variables: ["LD_PRELOAD": library])
            let rate = try service.load(of: .assertionCheck, count: 4000).send(connections: 128).perSecond
            let size = try service.metric("hallmark_commit_size_sum") / service.metric("hallmark_commit_size_count")
            let alone = try service.load(of: .assertionCheck, count: 30).send(connections: 1).latencies.percentile(50)
            say(
                String(
                    format:
                        "%@, with each sync 10 ms slower: %.0f assertion checks a second, %.0f to a commit; alone %.1f ms.",
                    onPostgreSQL ? "PostgreSQL" : "SQLite", rate, size, alone))
        }
        withExtendedLifetime(folder) {}
    }

    private static func count(of work: Work) -> Int {
        [.registration: 250, .tokenCheck: 5000][work] ?? 1500
    }
}
