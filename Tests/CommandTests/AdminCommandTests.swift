import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkCLI

struct AdminCommandTests {
    let shell = Shell()

    private func run(_ script: String, on service: TestService) async throws -> Shell.Result {
        try await shell.run("export HALLMARK_ADMIN_KEY=\(adminKey) HALLMARK_ADMIN_URL=\(service.privateURL)\n\(script)")
    }

    private func expect(
        _ result: Shell.Result, _ status: Int32 = 0, says words: String...,
        sourceLocation: SourceLocation = #_sourceLocation
    ) {
        let text = (result.output + result.errors).split(separator: " ").joined(separator: " ")
        #expect(result.status == status && words.allSatisfy(text.contains), "\(result)", sourceLocation: sourceLocation)
    }

    @Test func aClassIsPreviewedBlockedExplainedAndRolledBack() async throws {
        try await TestService.run { service in
            var old = newApp()
            (old.model, old.appVersion) = ("iPhone10,3", "1.0\u{202E}\u{9B}2J")
            let (hash, _) = try await (service.enrol(old).app.instanceID.keyHash, service.enrol())
            let preview = try await run(
                "hallmark policy block CVE-2019-8900 --model 'iPhone10,*' --preview", on: service)
            expect(
                preview, says: "lock out 1 more of the 2 instances", "(50.0%)",
                "vulnerable_class (CVE-2019-8900) 1 0 1 1", "iPhone10,3 1", "iOS 26.1 2 0 1 1", hash)
            expect(
                try await run("hallmark instances show \(hash.uppercased())", on: service),
                says: "Policy accepts this instance")
            expect(
                try await run("hallmark policy block CVE-2019-8900 --model 'iPhone10,*'", on: service),
                says: "Version 1 is in force")
            let shown = try await run(
                "hallmark instances show \(old.phone.keyID.base64EncodedString()); hallmark instances list", on: service
            )
            expect(
                shown, says: "refused, with device_blocked", "CVE-2019-8900 affects", "\(hash) denied Apple iPhone10,3")
            #expect(!(preview.output + shown.output).unicodeScalars.contains { $0 == "\u{202E}" || $0 == "\u{9B}" })
            expect(
                try await run("hallmark policy rollback; hallmark policy history; hallmark audit", on: service),
                says: "HALLMARK_ADMIN_KEY rollback to version 0", "apply policy version 1: block CVE-2019-8900")
            #expect(
                try await run("hallmark instances show \(hash) --json", on: service).json["status"]?.text == "allowed")
            expect(
                try await run("hallmark instances revoke \(hash); hallmark instances delete \(hash)", on: service),
                says: "stays revoked")
            expect(try await run("hallmark instances untie 0000000000000000", on: service), 1, says: "No such instance")
        }
    }

    @Test func aSlipThatWouldLockMostUsersOutTakesForce() async throws {
        try await TestService.run { service in
            for _ in 0..<20 { _ = try await service.enrol() }
            expect(
                try await run("hallmark policy block X --model '*'", on: service), 1, says: "lock out 20 more",
                "add --force")
            expect(try await run("hallmark policy block X --model '*' --force", on: service), says: "Version 1")
            expect(try await run("hallmark policy block X --model iPad7,1", on: service), 2, says: "add --replace")
            expect(
                try await run("hallmark policy block X --model iPad7,1 --replace", on: service), says: "accept 20",
                "Version 2")
        }
    }

    @Test func aPolicyFileKeepsItsCommentsAndAWrongOneChangesNothing() async throws {
        try await TestService.run { service in
            try shell.folder.write("\u{FEFF}// launch\r\n{ minimum_os_version: '16.0', }\r\n".bytes, to: "good")
            expect(
                try await run("hallmark policy check good; hallmark policy apply good --note 'a+b & c'", on: service),
                says: "valid", "Version 1")
            for command in ["check", "preview", "apply"] {
                expect(
                    try await run("echo '{ outcome: {} }' | hallmark policy \(command) -", on: service), 1,
                    says: "Did you mean outcomes?")
            }
            expect(
                try await run("hallmark policy apply good --if-version 0", on: service), 1,
                says: "has changed the policy")
            expect(
                try await run("echo '{ config: { enabled: false } }' | hallmark policy apply -", on: service), 1,
                says: "turns the SDK off")
            #expect(
                try await run("hallmark policy show", on: service).output
                    == "// launch\n{ minimum_os_version: '16.0', }\n")
            #expect(
                try await run("hallmark policy show --json", on: service).json
                    == .object(["minimum_os_version": .string("16.0")]))
            expect(try await run("hallmark policy history", on: service), says: "a+b & c")
        }
    }

    @Test func theStarterListPassesEveryFullyUpdatedLine() async throws {
        try await TestService.run { service in
            for os in ["15.8.5", "16.7.12", "17.7.10", "18.6.2", "26.0", "18.6.1", "15.8.4"] {
                var app = newApp()
                app.phone.osVersion = os
                _ = try await service.enrol(app)
            }
            let preview = try await run("hallmark policy starter | hallmark policy preview - --json", on: service)
            #expect(
                try JSON.decode(Preview.self, from: preview.output.bytes, name: "It").byOS.map(\.name) == [
                    "iOS 15.8.4", "iOS 18.6.1",
                ])
        }
    }

    @Test func keysAreShownOnceAndKeepToTheirRoles() async throws {
        try await TestService.run { service in
            let secret = try await run("hallmark keys create api", on: service).output.trimmed
            expect(
                try await run("HALLMARK_ADMIN_KEY=\(secret) hallmark keys list", on: service), 1,
                says: "This key's role is backend", "admin, investigator, viewer")
            let list = try await run(
                "hallmark keys create ci --role debug --app $APP --days 7 >/dev/null; hallmark keys list", on: service)
            expect(list, says: "api backend", "ci debug", appID)
            #expect(!list.output.contains(secret))
            expect(
                try await run("hallmark keys revoke api; HALLMARK_ADMIN_KEY=\(secret) hallmark audit", on: service), 1,
                says: "Revoked", "wrong, or has been revoked")
            expect(
                try await run("HALLMARK_ADMIN_KEY= hallmark keys list", on: service), 2, says: "Set HALLMARK_ADMIN_KEY")
        }
    }

    @Test func theFirstStartShowsAnAdminKeyOnceAndNeverLogsIt() async throws {
        var outputs: [String] = []
        for _ in 0..<2 {
            let job = try await shell.serve().job
            job.signal(SIGTERM)
            let result = try await job.result()
            #expect(!result.errors.contains("hallmark_admin_"))
            outputs.append(result.output)
        }
        #expect(outputs[0].contains("export HALLMARK_ADMIN_KEY=hallmark_admin_") && outputs[1].isEmpty)
    }

    @Test func anImportNamesEachBadLineAndCanBeRunAgain() async throws {
        let good = (0..<1200).map { _ in
            #"{"app_id":"\#(appID)","environment":"production","public_key":"\#(newApp().phone.publicKey.base64URL)","counter":3}"#
        }
        let lines = ["\u{FEFF}// exported", good[0], "", "{broken", String(repeating: "x", count: 1_100_000)] + good
        try shell.folder.write(lines.joined(separator: "\r\n").bytes, to: "keys")
        let options = "--data d/e/ --app $APP --test-root root.pem"
        expect(try await shell.run("hallmark instances import keys --app $APP"), 2, says: "holds no database")
        let service = try await shell.serve("--data d/e").job
        defer { service.signal(SIGTERM) }
        expect(try await shell.run("hallmark instances import /dev/null \(options)"), 1, says: "holds no keys")
        let first = try await shell.run("hallmark instances import keys \(options)")
        expect(
            first, 1, says: "line 4: The line is not valid JSON", "line 5: The line is longer", "rows read (",
            "1,200 added, 0 updated, 1 unchanged, 2 bad lines")
        let second = try await shell.run(
            "tail -n +6 keys | sed '1s/:3}/:4}/' | hallmark instances import - \(options) --json"
        )
        #expect(second.status == 0 && second.output == #"{"added":0,"bad":0,"unchanged":1199,"updated":1}"# + "\n")
    }

    @Test func aRollbackThatWouldLockMostUsersOutTakesForce() async throws {
        try await TestService.run { service in
            for _ in 0..<20 { _ = try await service.enrol() }
            for source in ["{ minimum_app_version: '9' }", "{}"] { try await service.setPolicy(source) }
            expect(try await run("hallmark policy rollback 1", on: service), 1, says: "lock out 20 more", "--force")
            expect(try await run("hallmark policy rollback 1 --force", on: service), says: "Version 3 is in force")
        }
    }

    @Test func aClassCanBeAddedToAPolicyThatFitsOnlyWhenCompact() async throws {
        try await TestService.run { service in
            let references = Array(repeating: "'\(String(repeating: "r", count: 120))'", count: 32).joined(
                separator: ",")
            let classes = (0..<1000).map { "{id:'\($0)',models:'iPad1,1',references:[\(references)]}" }
            try await service.setPolicy("{vulnerable_classes:[\(classes.joined(separator: ","))]}")
            expect(
                try await run("hallmark policy block new --model iPhone10,3 --force", on: service),
                says: "Version 2 is in force")
        }
    }

    #if os(Linux)
    @Test func aCommandWhoseResultIsLostFails() async throws {
        try await TestService.run { service in
            for command in ["keys create api", "policy show", "instances list --json", "--version"] {
                expect(try await run("hallmark \(command) > /dev/full", on: service), 1, says: "the result is lost")
            }
            expect(try await run("hallmark keys list", on: service), says: "There are no keys")
        }
    }

    @Test func aFirstAdminKeyThatCannotBeShownIsMadeAgainAtTheNextStart() async throws {
        let serve = "hallmark serve --app $APP --listen 127.0.0.1:0 --private-listen 127.0.0.1:0"
        expect(try await shell.run("\(serve) > /dev/full"), 1, says: "The next start makes another")
        let job = try Shell.Job("exec \(serve)", in: shell.folder)
        try await eventually("the service starts") { job.errors.contains("started") }
        job.signal(SIGTERM)
        expect(try await job.result(), says: "export HALLMARK_ADMIN_KEY=hallmark_admin_")
    }
    #endif
}
