import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport

/// Measures PostgreSQL's p99 for renewals at half of saturation. It repeats that with no syncs, to show the disk's part.
enum LatencyBenchmark {
    private static let runs = 5
    private static let seconds = 10.0

    static func run() throws -> Figure {
        try Cores.pin(to: Cores.load)
        let service = try LoadedService(Fleet(size: 4000), instances: 100_000, onPostgreSQL: true)
        let rates = try (0..<4).map { _ in try service.load(of: .renewal, count: 1500).send().perSecond }
        let rate = rates.dropFirst().map { $0 / 2 }.percentile(50)
        func measure() throws -> [Double] {
            try (0..<runs).map { _ in
                try service.load(of: .renewal, count: Int(rate * seconds)).send(rate: rate).latencies.percentile(99)
            }
        }
        let usual = try measure()
        try service.execute("ALTER SYSTEM SET fsync = off")
        try service.execute("SELECT pg_reload_conf()")
        let withoutSyncs = try measure()
        return Figure(
            title: "PostgreSQL's p99 in ms, in the worst of \(runs) runs", ratios: [usual.max() ?? .infinity],
            target: (25, 10),
            remark: "At \(Int(rate)) a second: \(usual.map(Int.init)). With no syncs: \(withoutSyncs.map(Int.init))."
        ).announced()
    }
}
