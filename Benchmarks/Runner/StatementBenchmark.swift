import Foundation
import HallmarkTestSupport

/// Counts the statements that token checks cause, by PostgreSQL's own log.
///
/// Writes and the reading of the change log go on with or without checks. So each round counts all statements twice:
/// with the checks, and for as long again with only the writes. The connection that stores the counts of requests in
/// the background is left out, because no check waits for it.
enum StatementBenchmark {
    private static let rounds = 3
    /// The two counts differ by a few, as the service's timers fall. This is 0 to two places.
    private static let tolerance = 0.005

    static func run(on service: LoadedService) throws -> Figure {
        let spareCount = 2 * rounds * Writes.revocationCount
        let holders = try TokenHolder.make(TokenBenchmark.liveTokens + spareCount, in: service)
        let checks = holders.dropLast(spareCount).map(\.check)
        var spare = Array(holders.suffix(spareCount))
        let load = try LightLoad(port: service.process.privatePort)
        try load.send(Array(checks.dropLast(1000)))
        let log = try service.logStatements()
        // This shows that the count can rise. No earlier load has cached these instances.
        let forMisses = try count(in: log) { try load.send(Array(checks.suffix(1000))) }
        guard forMisses >= 900 else { throw BenchmarkError(description: "PostgreSQL does not log its statements") }

        let counts = try (0..<rounds).map { _ in
            let busy = try Writes(on: service, revoking: &spare)
            let idle = try Writes(on: service, revoking: &spare)
            let start = ContinuousClock.now
            let with = try count(in: log) {
                try load.send(checks, alongside: busy.requests)
                try busy.waitForRenewals()
            }
            let pause = (.now - start) / .seconds(1) / Double(idle.requests.count)
            let without = try count(in: log) {
                for request in idle.requests {
                    _ = request.socket.sendNow(request.bytes)
                    Thread.sleep(forTimeInterval: pause)
                }
                try idle.waitForRenewals()
            }
            try busy.requireRevoked()
            try idle.requireRevoked()
            return (with: with, without: without)
        }
        return Figure(
            title: "Database statements for each check of a token seen before",
            ratios: counts.map { Double(abs($0.with - $0.without)) / Double(checks.count) }, target: (tolerance, 0),
            remark: "With \(checks.count) checks: \(counts.map(\.with)). With none: \(counts.map(\.without)). "
                + "With 1000 new tokens: \(forMisses)."
        ).announced()
    }

    private static func count(in log: FileHandle, during work: () throws -> Void) throws -> Int {
        try log.seekToEnd()
        try work()
        let lines = (try log.readToEnd()?.text ?? "").split(separator: "\n")
        let statements = lines.filter { $0.contains("LOG:  execute ") || $0.contains("LOG:  statement: ") }
        func process(of line: Substring) -> Substring { line.drop { $0 != "[" }.prefix { $0 != "]" } }
        let storing = Set(
            statements.filter { $0.contains("SELECT vouched_at") || $0.contains("INTO activity") }.map(process))
        return statements.count { !storing.contains(process(of: $0)) }
    }
}
