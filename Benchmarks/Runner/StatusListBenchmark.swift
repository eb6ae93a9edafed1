import Foundation
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkWire

/// Times a token status list, and the search for a leaked key's entries, when a million instances each have an entry.
struct StatusListBenchmark {
    private let service: LoadedService

    init(onPostgreSQL: Bool) throws {
        try Cores.pin(to: Cores.load)
        service = try LoadedService(Fleet(size: 200), instances: 1_000_000, onPostgreSQL: onPostgreSQL)
        try service.process.stop(with: SIGTERM)
        // One entry in a hundred is set.
        try service.execute(
            """
            INSERT INTO token_status_lists VALUES (1, 0, \(Date().unixSeconds + 86_400), 1);
            INSERT INTO status_entries SELECT 1, row_number() OVER (ORDER BY id), id FROM instances;
            UPDATE status_entries SET instance_id = NULL WHERE idx % 100 = 1;
            \(onPostgreSQL ? "ANALYZE" : "")
            """)
        try service.process.start()
    }

    /// Returns whether a leaked key's entry was published within a minute.
    func run() throws -> Bool {
        let client = PlainClient(port: service.process.port)
        let request = PlainClient.request("GET", Route.statusLists + "1")
        var size = 0
        let first = try microseconds(each: 1) { _ in size = try client.exchange(request).body.count }
        let cached = try microseconds(each: 1000) { _ in _ = try client.exchange(request) }
        say(
            String(
                format: "A list of %d bytes took %.1f ms to build, and %.2f ms after.", size, first / 1000,
                cached / 1000))

        // The search goes by ID, so the highest ID is the slowest case. The start's own search is left to end first.
        guard let last = service.phoneIDs.dropFirst().map(\.hex).max() else { return false }
        let instance = try JSONValue(parsing: service.call("GET", "/v1/admin/instances/\(last)"))
        guard case .list(let keys)? = instance["chain_keys"], let key = keys.first?.text else {
            throw BenchmarkError(description: "the instance shows no chain")
        }
        Thread.sleep(forTimeInterval: 45)
        func bits() throws -> JSONValue? {
            try JSONValue(parsing: JWS(parsing: client.exchange(request).body, name: "The list").payload)["status_list"]
        }
        let before = try bits()
        let policy = "{ leaked_keys: [{ sha256: '\(key)' }] }"
        let start = ContinuousClock.now
        try service.call("PUT", "/v1/admin/policy?force=true", policy.bytes)
        while try bits() == before, .now - start < .seconds(300) { Thread.sleep(forTimeInterval: 0.2) }
        let seconds = (.now - start) / .seconds(1)
        say(String(format: "A leaked key's entry was published after %.0f s.", seconds))
        return seconds < 60
    }
}
