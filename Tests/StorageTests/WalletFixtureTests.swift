import Foundation
import HallmarkServiceSupport
import HallmarkStorage
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkCore

/// Each fixture has a signing key in an HSM, and one list with a valid entry and a set one. Never edit them.
struct WalletFixtureTests {
    @Test(arguments: [
        (Engine.sqlite, 8_963_697_587_597_688_239, 699_288), (.postgresql, 4_366_825_061_898_752_474, 711_802),
    ])
    func itOpensWhole(engine: Engine, list: Int64, setIndex: Int) async throws {
        let folder = try TemporaryFolder()
        let fixtures = projectFolder.path + "/Tests/Fixtures"
        switch engine {
        case .sqlite:
            try FileManager.default.copyItem(atPath: "\(fixtures)/sqlite-6.db", toPath: folder["db"])
        case .postgresql:
            if !PostgresServer.isInstalled { try Test.cancel("PostgreSQL is not installed.") }
            let status = try await blocking {
                let url = try PostgresServer.shared.get().database(folder.path)
                let load = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", "\(fixtures)/postgresql-5.sql", url]
                return try Program(load, log: "/dev/null").wait()
            }
            try #require(status == 0)
        }
        let store = try await engine.open(in: folder)
        #expect(try await store.setIndices(inList: list, at: Date(unixSeconds: 1_798_700_000)) == [setIndex])
        #expect(try await store.instancesWithStatusEntries(after: Data(), limit: 9).count == 1)
        let sealed = try #require(await store.deployment()?.signingKeys.first)
        let key = try MasterSecret("a master secret of at least 32 characters", source: "the test").open(sealed)
        #expect(key.hsmKey?.label == "one")
        #expect(key.id == sealed.id)
        withExtendedLifetime(folder) {}
    }
}
