import Foundation
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

/// The manual's page on investigating runs the other commands.
struct SearchCommandTests {
    private func run(_ script: String, on service: TestService) async throws -> Shell.Result {
        try await Shell().run(
            "export HALLMARK_ADMIN_KEY=\(adminKey) HALLMARK_ADMIN_URL=\(service.privateURL)\n\(script)")
    }

    private func enrol(models: [String], with service: TestService) async throws {
        for model in models {
            var app = newApp()
            app.model = model
            _ = try await service.enrol(app)
        }
    }

    @Test func aBulkRevocationNeedsAFilterAReasonAndAYesAndCanBeUndone() async throws {
        try await TestService.run { service in
            try await enrol(models: ["iPhone10,3", "iPhone10,3", "iPhone17,1"], with: service)
            let result = try await run(
                """
                revoked() { hallmark instances list --status revoked --format jsonl | grep -c iPhone || true; }
                hallmark instances revoke-matching --reason farm --yes || echo "status $?"
                hallmark instances revoke-matching --model iphone10,3 --yes || echo "status $?"
                hallmark instances revoke-matching --model iphone10,3 --reason farm || revoked
                hallmark instances revoke-matching --model iphone10,3 --reason farm --yes; revoked
                hallmark audit --action 'revoke instance' | grep -c farm
                hallmark instances unrevoke-matching --status revoked --reason mistake --yes; revoked
                """, on: service)
            #expect(
                result.output == "status 2\nstatus 2\n0\nRevoked 2 instances.\n2\n2\nUnrevoked 2 instances.\n0\n",
                "\(result)")
            #expect(result.errors.contains("This would revoke 2 instances"), "\(result)")
        }
    }

    @Test func anExportIsOneFileInWhichAFormulaStaysText() async throws {
        try await TestService.run { service in
            try await enrol(models: ["=1+1", "say \"a,b\""], with: service)
            let result = try await run(
                """
                hallmark instances list --format csv |
                    python3 -c 'import csv, sys; print(*sorted(row["model"] for row in csv.DictReader(sys.stdin)), sep="|")'
                """, on: service)
            #expect(result.output == "'=1+1|say \"a,b\"\n", "\(result)")
        }
    }

    @Test(arguments: [
        ("--finding many_network", "many_networks"), ("--network 10.0.0.0/8", "an IPv4 /24"),
        ("--status banned", "status must be one of"), ("--seen-after yesterday", "seen_after"),
    ])
    func aWrongFilterIsRefusedAndExplained(filter: String, advice: String) async throws {
        try await TestService.run { service in
            let result = try await run("hallmark instances list \(filter)", on: service)
            #expect(result.status == 1 && result.errors.contains(advice), "\(result)")
        }
    }
}
