import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

/// Times each search and page of the admin API on a large database, while phones renew.
struct InvestigationBenchmark {
    private static let instances = 1_000_000
    /// IDs are random, so a tenth of them are below this.
    private static let activeBelow = "1999"
    private static let days = 30
    private static let hoursADay = 2
    /// Every tenth active instance is on this carrier's network, 10.0.0.0/24.
    private static let carrier = 4 << 48 | 0x0A_0000

    private let service: LoadedService
    private let isPostgreSQL: Bool

    init(onPostgreSQL: Bool) throws {
        isPostgreSQL = onPostgreSQL
        service = try LoadedService(Fleet(size: 200), instances: Self.instances, onPostgreSQL: onPostgreSQL)
    }

    /// Returns whether every page came within a second.
    func run() throws -> Bool {
        say(isPostgreSQL ? "PostgreSQL" : "SQLite")
        try service.process.stop(with: SIGTERM)
        let before = try service.databaseBytes()
        try addActivity()
        say(
            "A month of activity for a tenth of \(Self.instances) instances takes \((try service.databaseBytes() - before) / 1_000_000) MB."
        )
        try service.process.start()
        let active = try get("instances?network=10.0.0.1&limit=1").body["instances"]
        guard case .list(let found)? = active, let id = found.first?["instance_id"]?.text else {
            throw BenchmarkError(description: "no instance is on the carrier's network")
        }
        let paths = [
            "instances?account=\(found.first?["account"]?.text ?? "")", "instances?network=10.0.0.1",
            "instances?network=10.0.0.1&model=none", "instances?network=10.9.9.9", "instances?status=flagged",
            "instances?finding=many_networks", "instances?status=revoked", "instances?platform=android",
            "instances?model=none", "instances?os_version=9", "instances?enrolled_before=2020-01-01",
            "instances?platform=apple&limit=1000&format=csv", "flagged", "instances/\(id)", "instances/\(id)/activity",
            "instances/\(id)/timeline", "audit?subject=\(id)", "accounts?account=none",
        ]
        let idle = try slowestRenewal { Thread.sleep(forTimeInterval: 3) }
        var slowest = 0.0
        let busy = try slowestRenewal { for path in paths { slowest = max(slowest, try measure(path)) } }
        say(String(format: "The slowest renewal took %.0f ms during those, and %.0f ms before.", busy, idle))
        try measureSweep()
        return slowest < 1000
    }

    /// Follows `next` until something is found or the search ends. Returns the slowest page's milliseconds.
    private func measure(_ path: String) throws -> Double {
        var times: [Double] = []
        var after = ""
        repeat {
            let page = try get(path + after)
            times.append(page.milliseconds)
            after = page.body["instances"] == .list([]) ? page.body["next"]?.text.map { "&after=\($0)" } ?? "" : ""
        } while !after.isEmpty
        say(
            String(
                format: "  %@: %.0f ms at most, %.0f ms in %d pages", path, times.max() ?? 0, times.reduce(0, +),
                times.count))
        return times.max() ?? 0
    }

    private func get(_ path: String) throws -> (body: JSONValue, milliseconds: Double) {
        var reply = Data()
        let time = try microseconds(each: 1) { _ in reply = try service.call("GET", "/v1/admin/\(path)") }
        return ((try? JSONValue(parsing: reply)) ?? .null, time / 1000)
    }

    /// Sends a renewal every 20 ms while `work` runs.
    private func slowestRenewal(during work: () throws -> Void) throws -> Double {
        let requests = try service.load(of: .renewal, count: 2000).requests
        let state = Locked((isDone: false, slowest: 0.0))
        let finished = DispatchSemaphore(value: 0)
        Thread.detachNewThread { [port = service.process.port] in
            let client = PlainClient(port: port)
            for request in requests where !state.withLock({ $0.isDone }) {
                var status: Int?
                let time = microseconds(each: 1) { _ in status = try? client.exchange(request).status }
                state.withLock { $0.slowest = max($0.slowest, status == 200 ? time / 1000 : .infinity) }
                Thread.sleep(forTimeInterval: 0.02)
            }
            finished.signal()
        }
        try work()
        state.withLock { $0.isDone = true }
        finished.wait()
        return state.withLock { $0.slowest }
    }

    private func measureSweep() throws {
        let store = try service.openStore()
        let cutoff = Date() - Double(Self.days - 2) * 86_400
        var rows = 0
        let time = try microseconds(each: 1) { _ in
            rows = try waitFor {
                var total = 0
                while case let count = try await store.deleteExpired(.activity, before: cutoff, limit: 1000), count > 0
                { total += count }
                await store.close()
                return total
            }
        }
        say(String(format: "Sweeping %d rows of activity took %.1f s.", rows, time / 1e6))
    }

    /// Each active instance has an account and its own network, and is seen in two hours of each day. One in a hundred
    /// has a finding.
    private func addActivity() throws {
        let (hour, bound) = (
            Date().unixSeconds / 3600 * 3600, isPostgreSQL ? "'\\x\(Self.activeBelow)'" : "x'\(Self.activeBelow)'"
        )
        let indexes = [
            "activity_by_instance": "activity (instance_id, hour)",
            "activity_by_network": "activity (network, instance_id)",
            "timeline_by_instance": "timeline (instance_id, made_at)",
        ]
        try service.execute(
            """
            CREATE TEMP TABLE active AS SELECT id, row_number() OVER (ORDER BY id) AS n FROM instances WHERE id < \(bound);
            CREATE TEMP TABLE hours AS WITH RECURSIVE steps (k) AS
                (SELECT 1 UNION ALL SELECT k + 1 FROM steps WHERE k < \(Self.days * Self.hoursADay - 1))
                SELECT \(hour) - k * \(86_400 / Self.hoursADay) AS hour FROM steps;
            UPDATE instances SET account = 'user-' || n, signals = CASE WHEN n % 100 = 0 THEN 'debugger' ELSE '' END
                FROM active WHERE active.id = instances.id;
            INSERT INTO instance_states SELECT id, \(hour + 3600), 0, 0, 'ios', '26.1', 0, 0, '', '', 0, 0, '',
                CASE WHEN n % 100 = 0 THEN 'signal:debugger' ELSE '' END, CASE WHEN n % 100 = 0 THEN 1 ELSE 0 END,
                'user-' || n
                FROM active WHERE true ON CONFLICT DO NOTHING;
            \(indexes.keys.map { "DROP INDEX \($0);" }.joined())
            INSERT INTO activity SELECT hour, id, 'token', 'valid', \(Self.carrier) + CASE WHEN n % 10 = 0 THEN 0 ELSE n END, 25
                FROM hours CROSS JOIN active ORDER BY hour, id;
            INSERT INTO timeline SELECT hour, id, 'renew', '', '203.0.113.100' FROM hours CROSS JOIN active ORDER BY hour, id;
            \(indexes.map { "CREATE INDEX \($0) ON \($1);" }.joined()) \(isPostgreSQL ? "ANALYZE" : "")
            """)
    }
}
