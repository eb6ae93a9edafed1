import Foundation
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

/// A shell whose `serve` and `stop` run a service under the emulator's root, with the fixtures' secrets.
private func run(_ script: String, in shell: Shell = Shell()) async throws -> Shell.Result {
    let (port, privatePort) = try (freePort(), freePort())
    return try await shell.run(
        """
        export HALLMARK_APPS=$APP HALLMARK_SECRET='\(ServiceProcess.secret)' HALLMARK_ADMIN_KEY=\(adminKey) HALLMARK_IDLE_DAYS=0 no_proxy=127.0.0.1
        export HALLMARK_LISTEN=127.0.0.1:\(port) HALLMARK_PRIVATE_LISTEN=127.0.0.1:\(privatePort) FIXTURES='\(projectFolder.path)/Tests/Fixtures'
        export HALLMARK_GUARDS='{ pay: { level: "assertion", body: "backend_checks" } }'
        PHONE="--app $APP --url http://$HALLMARK_LISTEN"
        serve() {
            hallmark emulate root > root.pem
            hallmark serve --test-root root.pem 2>> log &
            until curl -fso /dev/null $HALLMARK_PRIVATE_LISTEN/readyz; do kill -0 $!; sleep 0.05; done
        }
        stop() { kill $!; wait $!; }
        pay() {
            curl -so /dev/null -w '%header{hallmark-error} ' -H @$1 -H 'X-Forwarded-Method: GET' -H 'X-Forwarded-Host: a' -H 'X-Forwarded-Uri: /' \\
                $HALLMARK_PRIVATE_LISTEN/v1/check/pay
        }
        trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
        \(script)
        """)
}

struct DatabaseCommandTests {
    @Test func aBackupIsTakenWhileServingAndRestoringItRevivesNoRequest() async throws {
        let result = try await run(
            """
            serve
            for name in before after; do hallmark emulate headers http://a/ --level assertion $PHONE > $name; done
            pay before
            hallmark database backup copy > /dev/null
            hallmark database backup copy || echo -n "kept "
            pay after; stop
            rm hallmark-data/*; mv copy hallmark-data/hallmark.sqlite
            serve; pay before; pay after
            hallmark emulate headers http://a/ --level assertion > fresh; stop
            serve; pay fresh
            hallmark audit | grep -c 'restore database'; ls -l hallmark-data/hallmark.sqlite | cut -c1-10
            """)
        #expect(result.output == "none kept none challenge_expired challenge_expired none 1\n-rw-------\n", "\(result)")
    }

    @Test(.enabled(if: PostgresServer.isInstalled, "PostgreSQL is not installed."))
    func aDeploymentMovesToPostgreSQLWholeAndTheOldFileNeverServesAgain() async throws {
        let url = try await blocking { try PostgresServer.shared.get().database() }
        let spare = try await blocking { try PostgresServer.shared.get().database() }
        let result = try await run(
            """
            everything() { for part in 'instances list' 'keys list' 'policy show' 'policy history'; do hallmark $part --json; done; curl -s $HALLMARK_LISTEN/.well-known/jwks.json; }
            serve
            for name in spent unspent; do hallmark emulate headers http://a/ --level assertion $PHONE > $name; done
            pay spent
            hallmark policy block 'é?' --model iPad7,1 > /dev/null; hallmark keys create api > /dev/null
            stop; serve; everything > before
            hallmark database move '\(url)' || echo -n "refused "
            stop
            hallmark database move '\(url)' > /dev/null
            hallmark database move '\(spare)' || hallmark database move '\(spare)' --again > /dev/null
            hallmark database move '\(url)' || echo -n "refused "
            hallmark serve --test-root root.pem || echo -n "refused "
            export HALLMARK_DATABASE='\(url)'
            serve; everything | cmp before -; pay spent; pay unspent
            hallmark doctor --test-root root.pem | grep -c 'PostgreSQL at .* opens'
            """)
        #expect(result.output == "none refused refused refused replayed none 1\n", "\(result)")
        #expect(
            ["stop the service first", "holds a deployment already", "has been moved", "add --again"].allSatisfy(
                result.errors.contains), "\(result)")
    }

    @Test(arguments: [
        "postgresql://user:hunter2@127.0.0.1:1/db", "postgresql://user:hunt@er2@127.0.0.1:1/db",
        "postgres://user:hunter2@[/db", "password=hunter2",
    ])
    func aPasswordIsNeverRepeated(url: String) async throws {
        let result = try await run("hallmark serve --database '\(url)'")
        #expect(result.status != 0 && result.errors.contains("database") && !result.errors.contains("er2"), "\(result)")
    }

    @Test(.enabled(if: PostgresServer.isInstalled, "PostgreSQL is not installed."))
    func whatThePreviousReleaseWouldMisreadIsRefusedUntilTheDatabaseIsFinalized() async throws {
        let url = try await blocking { try PostgresServer.shared.get().database() }
        let shell = Shell()
        let classWith = { (field: String) in "vulnerable_classes: [{ id: 'a', models: 'iPad7,1', \(field) }]" }
        let newPolicies = [
            "{\u{A0}}",
            "{ guards: { token: { enforce_percent: 100 } } }",
            "{ guards: { token: { quota: { requests: 1, seconds: 1 } } } }", "{ require_certified_os: false }",
            "{ thresholds: { networks_per_hour: 5 } }", "{ outcomes: { many_instances: 'flag' } }",
            "{ minimum_patch_level: '2026-06' }", "{ config: { refresh_facts_after: 86400 } }",
            "{ guards: { token: { mode: 'observe', enforce_only: 'replayed' } } }",
            "{ \(classWith("description: ''")) }",
            "{ \(classWith("description: '👩‍💻'")) }",
            "{ \(classWith("references: ['fine', 'two\\nlines']")) }",
            "{ apps: { '\(appID)': { \(classWith("description: 'a\u{200C}b'")) } } }",
            "{ leaked_keys: { sha256: '\(String(repeating: "ab", count: 32))', reason: ' ' } }",
        ]
        for (index, policy) in newPolicies.enumerated() { try shell.folder.write(policy.bytes, to: "new\(index)") }
        try shell.folder.write("\u{FEFF}{ /*\u{A0}*/ \(classWith("description: 'é\u{A0}🙂'")) }".bytes, to: "old")
        let result = try await run(
            """
            export HALLMARK_DATABASE='\(url)'
            psql -Xq -v ON_ERROR_STOP=1 -f "$FIXTURES/postgresql-2.sql" $HALLMARK_DATABASE > /dev/null
            cp -R "$FIXTURES/emulator-1" hallmark-phone
            advice() { { "$@" 2>&1 || true; } | grep -c 'hallmark database finalize' || true; }
            serve
            hallmark policy apply old > /dev/null
            for policy in new*; do advice hallmark policy apply $policy; done | xargs
            for action in ban unban erase; do advice hallmark accounts $action owner; done | xargs
            advice hallmark keys create desk --role viewer
            ID=$(hallmark instances list --account owner --format csv | tail -1 | cut -d'"' -f2)
            hallmark instances revoke $ID > /dev/null; advice hallmark instances unrevoke $ID
            advice hallmark doctor --test-root root.pem
            export HALLMARK_TOKEN_TYPE=JWT
            hallmark doctor --test-root root.pem | grep -c 'token_type "JWT" would break' || true
            advice timeout 20 hallmark serve --test-root root.pem --listen 127.0.0.1:0 --private-listen 127.0.0.1:0
            hallmark database finalize | cut -d' ' -f1
            hallmark database finalize | grep -o 'finalized already'
            hallmark audit | grep -c 'finalize database'
            advice hallmark doctor --test-root root.pem
            for policy in new*; do hallmark policy apply $policy > /dev/null; done
            stop; serve; echo serving
            """, in: shell)
        #expect(
            result.output
                == "1 1 1 1 1 1 1 1 1 1 1 1 1 1\n1 1 1\n1\n1\n1\n1\n1\nFinalized\nfinalized already\n1\n0\nserving\n",
            "\(result)")
    }

    @Test func finalizeLeavesAnOlderFileAloneAndStartingOnItFinalizesIt() async throws {
        let result = try await run(
            """
            mkdir hallmark-data; cp "$FIXTURES/sqlite-3.db" hallmark-data/hallmark.sqlite
            hallmark database finalize || cmp "$FIXTURES/sqlite-3.db" hallmark-data/hallmark.sqlite
            cp -R "$FIXTURES/emulator-1" hallmark-phone
            HALLMARK_TOKEN_TYPE=JWT serve
            hallmark database finalize
            """)
        #expect(result.errors.contains("Start the service with it first"), "\(result)")
        #expect(result.output.hasSuffix("is finalized already.\n"), "\(result)")
    }

    /// Each was written by the release that its name gives the format of, and must open in every later one. Never edit them.
    @Test(arguments: [
        "sqlite-2", "sqlite-3", "sqlite-4", "sqlite-5", "postgresql-1", "postgresql-2", "postgresql-3-unfinalized",
        "postgresql-3", "postgresql-4",
    ])
    func aFixtureOpensWhole(name: String) async throws {
        let load = try await commandToLoad(fixture: name)
        let result = try await run(
            """
            \(load); cp -R "$FIXTURES/emulator-1" hallmark-phone; serve
            hallmark instances list --account owner --json; hallmark policy show; hallmark keys list; hallmark audit
            curl -s $HALLMARK_LISTEN/.well-known/jwks.json | cmp "$FIXTURES/jwks.json" -
            hallmark emulate renew $PHONE --flaw repeated-counter || hallmark emulate renew $PHONE
            hallmark emulate enrol $PHONE --phone banned || true
            """)
        let kept = [
            #""counter":2"#, #""model":"iPhone17,1""#, "signal:debugger", "// Kept as written.", "backend",
            "revoke instance", #""code":"replayed""#,
            #""token":"#, #""code":"revoked""#,
        ]
        #expect(result.status == 0 && kept.allSatisfy(result.output.contains), "\(result)")
    }

    @Test(arguments: ["sqlite-3", "postgresql-2"])
    func aReleasedDatabaseTakesBothPlatforms(name: String) async throws {
        let result = try await run(
            """
            \(try await commandToLoad(fixture: name)); cp -R "$FIXTURES/emulator-1" hallmark-phone; serve
            export HALLMARK_APPS="\(bothAppsSetting)"
            if [ -n "${HALLMARK_DATABASE:-}" ]; then
                { timeout 20 hallmark serve --test-root root.pem --listen 127.0.0.1:0 --private-listen 127.0.0.1:0 2>&1 || true; } |
                    grep -q 'hallmark database finalize'
                hallmark database finalize > /dev/null
            fi
            stop; serve
            hallmark emulate renew $PHONE | grep -c '"token"'
            hallmark emulate enrol --url http://$HALLMARK_LISTEN --phone pixel --app \(androidAppID) | grep -c '"token"'
            """)
        #expect(result.status == 0 && result.output == "1\n1\n", "\(result)")
    }

    @Test(arguments: ["sqlite-4", "postgresql-3"])
    func aFixturesAndroidInstanceAndStatusListOpenWhole(name: String) async throws {
        let result = try await run(
            """
            \(try await commandToLoad(fixture: name)); cp -R "$FIXTURES/emulator-1" hallmark-phone
            cp "$FIXTURES"/emulator-2/* hallmark-phone; export HALLMARK_APPS="\(bothAppsSetting)"; serve
            hallmark instances list --json
            hallmark emulate renew --url http://$HALLMARK_LISTEN --phone android
            hallmark emulate enrol --url http://$HALLMARK_LISTEN --phone listed --app \(androidAppID) --fact serial=f0e1d || true
            """)
        let kept = [
            #""os_patch_level":"2026-09""#, #""boot_state":"verified""#, #""status":"missing""#, #""token":"#,
            #""code":"leaked_key""#,
        ]
        #expect(result.status == 0 && kept.allSatisfy(result.output.contains), "\(result)")
    }

    @Test(arguments: ["sqlite-5", "postgresql-4"])
    func aFixturesBanAndVouchedAccountOpenWhole(name: String) async throws {
        let result = try await run(
            """
            \(try await commandToLoad(fixture: name)); cp -R "$FIXTURES/emulator-1" hallmark-phone; serve
            hallmark instances list --account customer --json; hallmark audit --account fraud; hallmark keys list
            hallmark emulate enrol $PHONE --phone again --account fraud || hallmark accounts unban fraud
            """)
        let kept = [
            #""account_source":"backend""#, "Case 114", "investigator", #""code":"revoked""#, "restored 2 instances",
        ]
        #expect(result.status == 0 && kept.allSatisfy(result.output.contains), "\(result)")
    }

    @Test func movingToPostgreSQLKeepsAndroidsFactsAndTheStatusList() async throws {
        if !PostgresServer.isInstalled { try Test.cancel("PostgreSQL is not installed.") }
        let url = try await blocking { try PostgresServer.shared.get().database() }
        let result = try await run(
            """
            \(try await commandToLoad(fixture: "sqlite-4")); cp -R "$FIXTURES/emulator-1" hallmark-phone
            export HALLMARK_APPS="\(bothAppsSetting)"
            serve; stop; hallmark database move '\(url)' > /dev/null
            export HALLMARK_DATABASE='\(url)'; serve
            hallmark instances list --json
            hallmark emulate enrol --url http://$HALLMARK_LISTEN --phone listed --app \(androidAppID) --fact serial=f0e1d || true
            """)
        let kept = [#""os_patch_level":"2026-09""#, #""code":"leaked_key""#]
        #expect(result.status == 0 && kept.allSatisfy(result.output.contains), "\(result)")
    }

    private func commandToLoad(fixture name: String) async throws -> String {
        guard name.hasPrefix("postgresql") else {
            return "mkdir hallmark-data; cp \"$FIXTURES/\(name).db\" hallmark-data/hallmark.sqlite"
        }
        if !PostgresServer.isInstalled { try Test.cancel("PostgreSQL is not installed.") }
        let url = try await blocking { try PostgresServer.shared.get().database() }
        return "export HALLMARK_DATABASE='\(url)'; "
            + "psql -Xq -v ON_ERROR_STOP=1 -f \"$FIXTURES/\(name).sql\" $HALLMARK_DATABASE > /dev/null"
    }
}
