import CHallmarkSQLite
import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkStorage
import HallmarkTestSupport
import HallmarkTesting
import HallmarkWire

/// A service on its own core, with policy, metrics, logs and durable commits all on, and the phones that use it.
final class LoadedService {
    enum Work: String, CaseIterable {
        case renewal, registration
        case assertionCheck = "assertion check"
        case tokenCheck = "token check"
    }

    let process: ServiceProcess
    private let postgres: PostgresServer?
    private let url: String?
    private var phones: [EmulatedApp]
    private var tokens: [String] = []
    private var turn = 0

    private static let target = APIRequest(method: "POST", url: "https://api.example.com/v1/orders?item=7")

    /// The fleet's phones enrol. The other instances are copies of one, under random IDs.
    init(
        _ fleet: Fleet, instances: Int, onPostgreSQL: Bool = false, variables: [String: String] = [:],
        servesAndroid: Bool = false, cores: [Int] = [Cores.service], executable: String = Program.built("hallmark")
    ) throws {
        postgres = onPostgreSQL ? try PostgresServer(variables: variables) : nil
        url = try postgres?.database()
        process = try ServiceProcess(
            ["DATABASE": url ?? "", "APPS": servesAndroid ? bothAppsSetting : appID],
            launcher: variables.map { "\($0)=\($1)" } + [
                "taskset", "-c", cores.map(String.init).joined(separator: ","),
            ],
            executable: executable)
        phones = fleet.phones
        try call("PUT", "/v1/admin/policy", Self.policy.bytes)
        try Load(port: process.port, requests: fleet.registrations(challenge: challenge(), into: &phones)).send()
        try process.stop(with: SIGTERM)
        let copies = instances - phones.count
        if let url { try addCopies(copies, to: url) } else { try addCopies(copies) }
        try process.start()
    }

    /// Each phone signs in turn, so that requests fall all over the table.
    func load(of work: Work, count: Int) throws -> Load {
        var challenge = ""
        let requests = try (0..<count).map { number -> Data in
            if number % phones.count == 0 { challenge = try self.challenge() }
            turn = (turn + 1) % phones.count
            switch work {
            case .renewal:
                return try phones[turn].renewal(
                    service: ServiceProcess.url, challenge: challenge
                ).bytes
            case .registration:
                var app = newApp(withAuthKey: true)
                return try app.registration(service: ServiceProcess.url, challenge: challenge).bytes
            case .assertionCheck:
                return try Self.check(
                    "assertion", "Hallmark-Assertion: \(phones[turn].assertion(for: Self.target, challenge: challenge))"
                )
            case .tokenCheck:
                return try Self.check("token", "Hallmark-Token: \(token(number % phones.count))")
            }
        }
        return Load(
            port: [.renewal, .registration].contains(work) ? process.port : process.privatePort, requests: requests)
    }

    var phoneIDs: [InstanceID] { phones.map(\.instanceID) }

    func renewedToken() throws -> String {
        let reply = try PlainClient(port: process.port).exchange(
            phones[turn].renewal(service: ServiceProcess.url, challenge: challenge()).bytes)
        return try JSONValue(parsing: reply.body)["token"]?.text ?? ""
    }

    /// The caller closes it.
    func openStore() throws -> any Store {
        if let url = url.flatMap(PostgresURL.init) { return try SQLStore(url: url) }
        return try SQLStore(path: process.folder["data/hallmark.sqlite"])
    }

    /// Makes PostgreSQL log every statement from now on, and opens that log.
    func logStatements() throws -> FileHandle {
        guard let postgres, let url else { throw BenchmarkError(description: "only PostgreSQL logs statements") }
        try postgres.run("ALTER SYSTEM SET log_statement = 'all'", in: url)
        try postgres.run("SELECT pg_reload_conf()", in: url)
        // The signal takes a moment to reach each connection.
        Thread.sleep(forTimeInterval: 0.2)
        return try FileHandle(forReadingFrom: URL(fileURLWithPath: "\(postgres.folder)/log"))
    }

    func databaseBytes() throws -> Int {
        if let url { return Int(try postgres?.run("SELECT pg_database_size(current_database())", in: url) ?? "") ?? 0 }
        return try FileManager.default.attributesOfItem(atPath: process.folder["data/hallmark.sqlite"])[.size] as? Int
            ?? 0
    }

    var postgresMicroseconds: Double {
        get throws {
            guard let folder = postgres?.folder else { return 0 }
            let leader = try String(contentsOfFile: "\(folder)/data/postmaster.pid", encoding: .utf8).prefix {
                $0.isNumber
            }
            let children =
                try FileHandle(forReadingAtPath: "/proc/\(leader)/task/\(leader)/children")?.readToEnd()?.text ?? ""
            return try "\(leader) \(children)".split(separator: " ").compactMap { Int32($0) }.map(Cores.cpuMicroseconds)
                .reduce(0, +)
        }
    }

    func metric(_ name: String) throws -> Double {
        let line = try call("GET", "/metrics").text.split(separator: "\n").first { $0.hasPrefix("\(name) ") }
        return line.flatMap { Double($0.dropFirst(name.count + 1)) } ?? 0
    }

    private func token(_ number: Int) throws -> String {
        if number == tokens.count { tokens.append(try renewedToken()) }
        return tokens[number]
    }

    func challenge() throws -> String {
        try JSONValue(
            parsing: PlainClient(port: process.port).exchange(PlainClient.request("POST", Route.challenge)).body)[
                "challenge"]?.text ?? ""
    }

    @discardableResult
    func call(_ method: String, _ path: String, _ body: Data = Data()) throws -> Data {
        let reply = try PlainClient(port: process.privatePort).exchange(
            PlainClient.request(method, path, headers: ["Authorization: Bearer \(adminKey)"], body: body))
        guard reply.status == 200 else { throw BenchmarkError(description: reply.body.text) }
        return reply.body
    }

    /// As nginx's configuration asks.
    static func check(_ name: String, _ evidence: String) -> Data {
        PlainClient.request(
            "GET", "/v1/check/\(name)",
            headers: [
                "X-Forwarded-Method: POST", "X-Forwarded-Host: api.example.com", "X-Forwarded-Uri: /v1/orders?item=7",
                evidence,
            ])
    }

    private static var policy: String {
        let classes = (0..<20).map {
            "{ id: 'C\($0)', models: '\($0 % 2 == 0 ? "*" : "iPhone\($0),*")', os: 'iOS', fixed_in: ['15.\($0 + 1)', '18.\($0 + 1)'] }"
        }
        let quota = "{ requests: 100000000, seconds: 86400 }"
        let keys = (0..<100).map { "{ sha256: '\(sha256("\($0)".bytes).hex)' }" }
        return
            "{ guards: { token: { quota: \(quota) }, assertion: { quota: \(quota) } }, require_certified_os: true, minimum_os_version: '15', minimum_app_version: '1', vulnerable_classes: [\(classes.joined(separator: ","))], leaked_keys: [\(keys.joined(separator: ","))] }"
    }

    private func addCopies(_ count: Int) throws {
        try execute(
            """
            CREATE TEMP TABLE copies AS WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT \(count))
                SELECT one.* FROM numbers, (SELECT * FROM instances LIMIT 1) AS one;
            UPDATE copies SET id = randomblob(16);
            INSERT INTO instances SELECT * FROM copies;
            """)
    }

    /// On SQLite, the service must be stopped.
    func execute(_ sql: String) throws {
        if let url {
            try postgres?.run(sql, in: url)
            return
        }
        let script = "PRAGMA cache_size = -1000000; PRAGMA synchronous = OFF; \(sql)"
        var database: OpaquePointer?
        defer { sqlite3_close(database) }
        guard sqlite3_open(process.folder["data/hallmark.sqlite"], &database) == SQLITE_OK,
            sqlite3_exec(database, script, nil, nil, nil) == SQLITE_OK
        else {
            throw BenchmarkError(description: String(cString: sqlite3_errmsg(database)))
        }
    }

    private func addCopies(_ count: Int, to url: String) throws {
        try postgres?.run(
            """
            CREATE TEMP TABLE copies AS SELECT one.* FROM generate_series(1, \(count)), (SELECT * FROM instances LIMIT 1) AS one;
            UPDATE copies SET id = uuid_send(gen_random_uuid());
            INSERT INTO instances SELECT * FROM copies; ANALYZE instances
            """, in: url)
    }
}

/// Phones whose attestations are made once and serve every deployment, since those share a root and a master secret.
final class Fleet {
    let phones: [EmulatedApp]
    private var made: (challenge: ContinuousClock.Instant, requests: [Data], phones: [EmulatedApp])?

    init(size: Int) { phones = (0..<size).map { _ in newApp(withAuthKey: true) } }

    func registrations(challenge: String, into enrolled: inout [EmulatedApp]) throws -> [Data] {
        if let made, .now - made.challenge < .seconds(200) {
            enrolled = made.phones
            return made.requests
        }
        let start = ContinuousClock.now
        let requests = try enrolled.indices.map {
            try enrolled[$0].registration(service: ServiceProcess.url, challenge: challenge).bytes
        }
        made = (start, requests, enrolled)
        return requests
    }
}
