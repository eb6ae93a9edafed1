import Foundation
import HallmarkCore
import HallmarkServiceSupport
import HallmarkTestSupport
import Testing

@testable import HallmarkStorage

/// A base backup stands in for a standby that stopped replicating when it was taken. `make failover` uses Patroni.
@Suite(.serialized, .enabled(if: PostgresServer.isInstalled, "PostgreSQL is not installed."))
struct FailoverTests {
    private let server: PostgresServer
    private let url: PostgresURL
    private let store: SQLStore

    init() async throws {
        let server = try await blocking { try PostgresServer() }
        self.server = server
        url = try #require(PostgresURL(await blocking { try server.database() }))
        store = try SQLStore(url: url)
        _ = try await store.establish(Deployment(testRootFingerprint: nil, signingKeys: []))
        #expect(try await store.admit(admission(counter: 1, challenge: 1, enrolling: true)).isAdmitted)
    }

    private func order(_ word: String) async throws { try await blocking { [server] in try server.order(word) } }

    @discardableResult
    private func run(_ sql: String) async throws -> String {
        try await blocking { [server, url] in try server.run(sql, in: url.text) }
    }

    private func claimSynchronousReplication() async throws {
        try await run("UPDATE leases SET holder = 'synchronous' WHERE name = 'primary'")
    }

    private func reasonsForRestores(in store: SQLStore) async throws -> [String?] {
        try await store.auditTrail(matching: AuditFilter(), before: .max, limit: 10).map(\.reason)
    }

    private func renewal(_ number: Int) -> AdmissionWrite {
        var write = admission(counter: UInt32(number), challenge: number)
        write.generation = 0
        return write
    }

    @Test func replicasThatSawNothingDeclareOneRestoreAfterAnAsynchronousFailover() async throws {
        try await order("copy")
        #expect(try await store.admit(renewal(2)).isAdmitted)
        await store.close()
        try await order("promote")
        for replica in try [SQLStore(url: url), SQLStore(url: url)] {
            await #expect(throws: StoreError.restoredMeanwhile) { try await replica.admit(renewal(2)) }
            await #expect(throws: StoreError.restoredMeanwhile) {
                try await replica.spend(Data(count: 32), until: .distantFuture, generation: 0)
            }
            #expect(
                try await reasonsForRestores(in: replica) == [FailoverDetector.asynchronous])
            var fresh = renewal(3)
            fresh.generation = try await replica.deployment()?.generation
            _ = try await replica.admit(fresh)
        }
    }

    @Test(arguments: ["promote", "revert"])
    func aReplicaWhoseCommitsAreMissingDeclaresARestore(replacement: String) async throws {
        let other = try SQLStore(url: url)
        try await claimSynchronousReplication()
        try await order("copy")
        for number in 2...40 { #expect(try await [store, other][number % 2].admit(renewal(number)).isAdmitted) }
        try await order(replacement)
        for replica in [store, other] {
            await #expect(throws: StoreError.restoredMeanwhile) { try await replica.admit(renewal(40)) }
            #expect(
                try await reasonsForRestores(in: replica) == [FailoverDetector.lost])
        }
    }

    @Test(arguments: [true, false])
    func aRestartOfThePrimaryOrTheReplicaHidesNoLoss(restartsPrimary: Bool) async throws {
        try await claimSynchronousReplication()
        try await order("copy")
        #expect(try await store.admit(renewal(2)).isAdmitted)
        try await order("promote")
        try await run("CREATE TABLE filler AS SELECT generate_series(1, 10000)")
        if restartsPrimary { for word in ["stop", "start"] { try await order(word) } }
        let replica = restartsPrimary ? store : try SQLStore(url: url)
        await #expect(throws: StoreError.restoredMeanwhile) { try await replica.admit(renewal(2)) }
        #expect(try await reasonsForRestores(in: replica) == [FailoverDetector.unconfirmed])
    }

    @Test func theDatabaseRecordsThatItsCommitsHaveBecomeSynchronous() async throws {
        let mode = "SELECT holder FROM leases WHERE name = 'primary'"
        #expect(try await run(mode) == "asynchronous")
        try await run("ALTER SYSTEM SET synchronous_standby_names = '*'")
        for word in ["stop", "start"] { try await order(word) }
        let folder = try TemporaryFolder()
        let programs = ProcessInfo.processInfo.environment["POSTGRES_PROGRAMS"].map { "\($0)/" } ?? ""
        let standby = try Program([programs + "pg_receivewal", "--synchronous", "-D", folder.path, "-d", url.text])
        #expect(try await store.apply(.recordOnly))
        #expect(try await run(mode) == "synchronous")
        withExtendedLifetime((standby, folder)) {}
    }

    @Test func aCrashOrASynchronousFailoverIsNoRestore() async throws {
        for word in ["crash", "start"] { try await order(word) }
        #expect(try await store.admit(renewal(2)).isAdmitted)
        try await claimSynchronousReplication()
        for word in ["copy", "promote"] { try await order(word) }
        #expect(try await store.admit(renewal(3)).isAdmitted)
        #expect(try await reasonsForRestores(in: store) == [])
    }

    @Test func aServerThatHidesItsLogStillServesAndTheDoctorKnows() async throws {
        #expect(try DatabaseInfo(url: url)?.hidesFailovers == false)
        try await run(
            """
            CREATE ROLE plain LOGIN; GRANT ALL ON ALL TABLES IN SCHEMA public TO plain;
            REVOKE EXECUTE ON FUNCTION pg_current_wal_insert_lsn FROM PUBLIC
            """)
        // The first of its two hosts does not answer.
        let hosts = "plain@127.0.0.1:\(try freePort()),"
        let plain = try #require(PostgresURL(url.text.replacingOccurrences(of: "hallmark@", with: hosts)))
        #expect(try await SQLStore(url: plain).admit(renewal(2)).isAdmitted)
        #expect(try DatabaseInfo(url: plain)?.hidesFailovers == true)
    }
}
