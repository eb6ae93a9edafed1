import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport

/// Measures token checks against HAProxy and nginx, which get the same requests on the same core.
struct TokenBenchmark {
    private struct Cost {
        /// The whole process's CPU, for each check.
        let microseconds: Double
        /// The share of the round for which the process had the core.
        let busyShare: Double
    }

    private struct Round {
        let service: Cost
        let withoutWrites: Cost
        let haproxy: Cost
        let nginx: Cost
    }

    private let service: LoadedService
    private let haproxy: ReferenceServer
    private let nginx: ReferenceServer

    /// The caches hold this many tokens and their instances.
    static let liveTokens = 20_000
    private static let checksInRound = 10_000
    /// HAProxy gets only this many of a round's checks, to save time. It verifies each afresh.
    private static let haproxyChecks = 3000
    private static let rounds = 9
    /// This is long enough to store the counts of ``liveTokens`` instances that were checked together.
    private static let storingSeconds = 33.0
    private static let missesInRound = 4000
    /// With the live tokens, these rounds overfill both caches.
    private static let fillingRounds = 4
    private static let missRounds = 5

    init(_ service: LoadedService) throws {
        self.service = service
        haproxy = try .haproxy(checkingTokensOf: service.process)
        nginx = try .nginx()
    }

    /// It leaves the service's caches full.
    func run() throws -> [Figure] {
        let unseenCount = (Self.fillingRounds + Self.missRounds) * Self.missesInRound
        let spareCount = (Self.rounds + 1) * Writes.revocationCount
        let holders = try TokenHolder.make(Self.liveTokens + unseenCount + spareCount, in: service)
        let checks = holders.dropLast(spareCount).map(\.check)
        let hits = try measureHits(Array(checks.prefix(Self.liveTokens)), revoking: holders.suffix(spareCount))
        let storing = try measureStoring(of: Array(checks.prefix(Self.checksInRound)))
        return try hits + [storing, measureMisses(Array(checks.dropFirst(Self.liveTokens)))]
    }

    /// A quiet instance's counts are stored after its round has ended, so they need a measure of their own.
    private func measureStoring(of checks: [Data]) throws -> Figure {
        func costOfWaiting() throws -> Double {
            try cost(of: checks.count, in: service.process.id) { Thread.sleep(forTimeInterval: Self.storingSeconds) }
                .microseconds
        }
        _ = try costOfWaiting()
        let floor = try haproxyCost(of: checks).microseconds
        _ = try serviceCost(of: checks)
        let (storing, idle) = try (costOfWaiting(), costOfWaiting())
        return Figure(
            title: "Storing one instance's counts ÷ HAProxy's jwt_verify", ratios: [(storing - idle) / floor],
            target: nil,
            remark: String(
                format: "%.1f µs against %.1f µs. With no requests, the service used %.1f%% of a core.", storing - idle,
                floor, idle * Double(checks.count) / Self.storingSeconds / 10_000)
        ).announced()
    }

    private func measureHits(_ checks: [Data], revoking spare: [TokenHolder]) throws -> [Figure] {
        var spare = spare
        try LightLoad(port: service.process.privatePort).send(checks)
        let rounds = try (0...Self.rounds).map { number in
            let sample = checks[(number * Self.checksInRound % checks.count)...].prefix(Self.checksInRound).shuffled()
            let writes = try Writes(on: service, revoking: &spare)
            let round = try Round(
                service: serviceCost(of: sample, during: writes), withoutWrites: serviceCost(of: sample),
                haproxy: haproxyCost(of: sample), nginx: cost(of: sample, at: nginx))
            try writes.requireRevoked()
            return round
        }.dropFirst()
        func figure(_ title: String, _ floor: (Round) -> Cost, target: (Double, Double)?) -> Figure {
            Self.figure(title, rounds.map(\.service), over: rounds.map(floor), target: target).announced()
        }
        return [
            figure("Check of a token seen before ÷ HAProxy's jwt_verify", \.haproxy, target: (0.5, 0.25)),
            figure("The same ÷ nginx answering 200", \.nginx, target: (5, 2.5)),
            figure("The same ÷ itself with no renewals or revocations", \.withoutWrites, target: nil),
        ]
    }

    private func measureMisses(_ checks: [Data]) throws -> Figure {
        let batches = stride(from: 0, to: checks.count, by: Self.missesInRound).map {
            Array(checks[$0..<$0 + Self.missesInRound])
        }
        for batch in batches.prefix(Self.fillingRounds) { _ = try serviceCost(of: batch) }
        let memoryWhenFull = megabytes(of: service.process.id)
        let rounds = try batches.dropFirst(Self.fillingRounds).map { batch in
            (service: try serviceCost(of: batch), haproxy: try haproxyCost(of: batch))
        }
        var figure = Self.figure(
            "Check that misses both full caches ÷ HAProxy's jwt_verify", rounds.map(\.service),
            over: rounds.map(\.haproxy), target: nil)
        figure.remark += """
             Memory was \(memoryWhenFull) MB with \(Self.liveTokens + Self.fillingRounds * Self.missesInRound) live \
            tokens, and \(megabytes(of: service.process.id)) MB with \(Self.liveTokens + checks.count).
            """
        return figure.announced()
    }

    /// The CPU of the writes is charged to the checks.
    private func serviceCost(of checks: [Data], during writes: Writes? = nil) throws -> Cost {
        let load = try LightLoad(port: service.process.privatePort)
        return try cost(of: checks.count, in: service.process.id) {
            try load.send(checks, alongside: writes?.requests ?? [])
            try writes?.waitForRenewals()
        }
    }

    private func haproxyCost(of checks: [Data]) throws -> Cost {
        try cost(of: Array(checks.prefix(Self.haproxyChecks)), at: haproxy)
    }

    private func cost(of checks: [Data], at server: ReferenceServer) throws -> Cost {
        let load = try LightLoad(port: server.port)
        return try cost(of: checks.count, in: server.id) { try load.send(checks) }
    }

    private func cost(of count: Int, in process: Int32, work: () throws -> Void) throws -> Cost {
        let before = try Cores.cpuMicroseconds(of: process)
        let elapsed = try microseconds(each: 1) { _ in try work() }
        let used = try Cores.cpuMicroseconds(of: process) - before
        return Cost(microseconds: used / Double(count), busyShare: used / elapsed)
    }

    private static func figure(_ title: String, _ subject: [Cost], over floor: [Cost], target: (Double, Double)?)
        -> Figure
    {
        func describe(_ costs: [Cost]) -> String {
            String(
                format: "%.1f µs (%.0f%% busy)", costs.map(\.microseconds).percentile(50),
                100 * costs.map(\.busyShare).percentile(50))
        }
        return Figure(
            title: title, ratios: zip(subject, floor).map { $0.microseconds / $1.microseconds }, target: target,
            remark: "\(describe(subject)) against \(describe(floor)).")
    }
}
