import Foundation
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkTesting
import HallmarkWire
import Testing

private typealias Row = [String: JSONValue]

private func newPhone() -> TestPhone { newApp().phone }

/// The row of a bare key, with `more` as further members in JSON5.
private func row(_ phone: TestPhone, _ more: String = "") throws -> Row {
    let usual = ["app_id": appID, "environment": "production", "public_key": phone.publicKey.base64URL, "counter": "3"]
    let changes = try JSON.decodeFile(Row.self, from: "{\(more)}".bytes, name: "The row")
    return usual.mapValues(JSONValue.string).merging(changes) { $1 }
}

extension TestService {
    fileprivate func importCommand(of text: String, in shell: Shell) throws -> String {
        try shell.folder.write(authority.rootPEM.bytes, to: "root.pem")
        try shell.folder.write(text.bytes, to: "keys")
        return "hallmark instances import keys --data '\(folder["data"])' --app $APP --test-root root.pem"
    }

    fileprivate func importText(_ text: String, _ options: String = "") async throws -> Shell.Result {
        let shell = Shell()
        defer { withExtendedLifetime(shell) {} }
        return try await shell.run("\(importCommand(of: text, in: shell)) \(options)")
    }

    fileprivate func importRows(_ rows: [Row], _ options: String = "") async throws -> Shell.Result {
        try await importText(JSON.text(rows).replacingOccurrences(of: "},{", with: "},\n{"), options)
    }

    /// Sends an assertion with this counter. Returns "ok", or the code of the refusal.
    fileprivate func outcome(of phone: TestPhone, counter: UInt32 = 4, account: String? = nil) async throws -> String {
        var phone = phone
        phone.counter = counter - 1
        let body = [
            "key_id": phone.keyID.base64URL, "client_data": "", "account": account,
            "assertion": try phone.assert(clientDataHash: sha256(Data())).base64URL,
        ]
        do {
            _ = try await admin.call("POST", "/v1/assertions", body: JSON.encode(body))
            return "ok"
        } catch let problem as Problem {
            return problem.code.rawValue
        }
    }
}

/// Runs the command beside a service, and asks that service what became of each key.
struct ImportCommandTests {
    @Test func aKeyOfABannedAccountIsRevoked() async throws {
        try await TestService.run { service in
            _ = try await service.admin.call("POST", "/v1/admin/accounts/ban", body: JSON.encode(["account": "fraud"]))
            let (banned, honest) = (newPhone(), newPhone())
            _ = try await service.importRows([row(banned, "account: 'fraud'"), row(honest, "account: 'honest'")])
            #expect(try await [service.outcome(of: banned), service.outcome(of: honest)] == ["revoked", "ok"])
        }
    }

    /// Imports one key for each of `members`, which starts with the column that a refusal must name.
    private func expect(_ members: [String], give outcome: String, as account: String? = nil, with options: String = "")
        async throws
    {
        try await TestService.run { service in
            let phones = members.map { _ in newPhone() }
            let result = try await service.importRows(zip(phones, members).map { try row($0, $1) }, options)
            let isRefused = outcome == "unknown_instance"
            #expect(result.status == (isRefused ? 1 : 0), "\(result)")
            let complaints = result.errors.split(separator: "\n")
            for (index, (phone, member)) in zip(phones, members).enumerated() {
                #expect(try await service.outcome(of: phone, account: account) == outcome, "\(member)")
                guard isRefused else { continue }
                let complaint = complaints.first { $0.hasPrefix("line \(index + 1),") }
                #expect(complaint?.contains(member.prefix { $0 != ":" }) == true, "\(member): \(result.errors)")
            }
        }
    }

    @Test func aClearBanRevokesItsKey() async throws {
        try await expect(
            [
                "revoked: true", "revoked: 1", "is_banned: 't'", "isBlocked: 'YES'", "status: 'revoked'",
                "revoked_at: '2024-01-02 03:04:05+00'", "banned_on: '2024-01-02'", "not_revoked: false",
                "revoked: true, revocation_reason: 'fraud', active: false", "revoked: false, banned: true",
            ], give: "revoked")
    }

    @Test func aKeyThatIsClearlyNotBannedWorks() async throws {
        try await expect(
            [
                "revoked: false", "revoked: 0", "banned: 'f'", "revoked_at: null", "revoked_at: '0000-00-00 00:00:00'",
                "status: 'active'", "is_active: 1", "deleted_at: ''", "fraud_metric: 7", "not_banned: true",
            ], give: "ok")
    }

    @Test func aPossibleBanRefusesItsRowByName() async throws {
        try await expect(
            [
                "revoked: 'maybe'", "active: false", "status: 3", "suspended: true", "deleted_at: 1700000000",
                "revoked_at: '9999-12-31 00:00:00'", "revoked_at: 1700000000, revoked: false", "not_banned: false",
                "banned_until: 1700000000, banned: true", "unbanned_at: 1700000001, banned_at: 1700000000", "revokd: 1",
            ], give: "unknown_instance")
    }

    @Test func anOwnerIsTiedToItsKey() async throws {
        let members = ["account: '42'", "user_id: 42", "ownerId: '42'", "account: 42, user_id: '42', email: 'a@b.c'"]
        try await expect(members, give: "account_mismatch", as: "43")
        try await expect(members, give: "ok", as: "42")
    }

    @Test func anEmptyAccountLeavesTheKeyUntied() async throws {
        try await expect(["account: ''", "user_id: null", "email: ''"], give: "ok", as: "43")
    }

    @Test func aPossibleOwnerRefusesItsRowByName() async throws {
        try await expect(
            [
                "email: 'a@b.c'", "username: 'ann'", "firebase_uid: 'x'", "user_id: 0", "user_id: '1.2E+15'",
                "user_id: 12345678901234567890", "user_id: 1, owner_id: 2", "acount: 'ann'",
            ], give: "unknown_instance")
    }

    @Test func optionsSettleWhatAColumnMeans() async throws {
        try await expect(
            ["active: false", "suspended: true"], give: "revoked",
            with: "--column active=not_revoked --column suspended=revoked")
        try await expect(["email: 'a@b.c', user_id: 7"], give: "ok", as: "a@b.c", with: "--column email=account")
        try await expect(["email: 'a@b.c', revoked: 1"], give: "ok", as: "7", with: "--ignore email --ignore revoked")
    }

    @Test func aMistakeInTheOptionsIsReported() async throws {
        try await TestService.run { service in
            let cases: [(String, Int32, String)] = [
                ("--column counter", 2, "NAME=FIELD"), ("--column n=countr", 2, "Did you mean counter?"),
                ("--column n=counter --ignore n", 2, "named twice"),
                ("--column gone=revoked", 1, "No row has the column \"gone\""),
                ("--ignore a_b --ignore AB", 2, "named twice"),
            ]
            for (options, status, words) in cases {
                let result = try await service.importRows([row(newPhone())], options)
                #expect(result.status == status && result.errors.contains(words), "\(result)")
            }
        }
    }

    @Test func optionsNameColumnsWhateverTheirCaseAndSeparators() async throws {
        try await expect(["is_disabled: true"], give: "ok", with: "--ignore IsDisabled")
        try await expect(["user_id: 7"], give: "account_mismatch", as: "8", with: "--column userid=account")
    }

    @Test(arguments: ["--ignore disbled", "--column usr=account"])
    func aMistypedColumnStopsTheImportBeforeItWrites(options: String) async throws {
        try await TestService.run { service in
            let phone = newPhone()
            let result = try await service.importRows([row(phone, "disabled: true")], options)
            #expect(result.status == 1 && result.errors.contains("nothing was imported"), "\(result)")
            #expect(try await service.outcome(of: phone) == "unknown_instance")
        }
    }

    @Test func aFlagIsNoAccountAndACountIsNoMisspeltOne() async throws {
        try await expect(["member: 't'", "user: '{\"id\":4}'"], give: "unknown_instance")
        try await expect(["ban_count: 2"], give: "ok")
    }

    @Test func aRefusedRowStillRaisesItsCounterAndAppliesItsBan() async throws {
        try await TestService.run { service in
            let moved = newPhone()
            let banned = newPhone()
            _ = try await service.importRows([row(moved, "account: 'guest-1'"), row(banned, "account: 'guest-2'")])
            let result = try await service.importRows([
                row(moved, "account: 'user-7', counter: 900"), row(banned, "account: 'user-8', revoked: true"),
            ])
            #expect(result.status == 1 && result.output.contains("2 bad lines; 1 key revoked"), "\(result)")
            #expect(result.errors.contains("another account") && result.errors.contains("counter was still raised"))
            #expect(try await service.outcome(of: moved, counter: 899) == "replayed")
            #expect(try await service.outcome(of: moved, counter: 901, account: "user-7") == "account_mismatch")
            #expect(try await service.outcome(of: moved, counter: 902, account: "guest-1") == "ok")

            _ = try await service.importRows([row(banned, "revoked: false")])
            #expect(try await service.outcome(of: banned) == "revoked")
        }
    }

    @Test func aBanInARefusedRowStopsAKeyThatWasNeverImported() async throws {
        try await TestService.run { service in
            let phone = newPhone()
            let refused = try await service.importRows([row(phone, "revoked: true, counter: null")])
            #expect(refused.status == 1)
            let repeated = try await service.importRows([row(phone)])
            #expect(repeated.errors.contains("was revoked, and stays so"))
            #expect(try await service.outcome(of: phone) == "revoked")
        }
    }

    @Test func csvFromPostgreSQLIsMappedAndAnUnknownColumnIsReportedOnce() async throws {
        try await TestService.run { service in
            let phones = [newPhone(), newPhone()]
            let time = Date().rfc3339.dropLast().replacingOccurrences(of: "T", with: " ") + ".123456+00"
            let lines = try phones.map { phone in
                let attestation = try phone.attest(clientDataHash: sha256("a".bytes))
                let receipt = try phone.refreshedReceipt(riskMetric: 2)
                let cells = [phone.keyID.byteaText, attestation.byteaText, receipt.byteaText, sha256("a".bytes).hex]
                return "\(appID),\(cells.joined(separator: ",")),\(time),7,\"red, dark\"\n"
            }
            let header = "app_id,key_id,attestation,receipt,client_data_hash,created_at,sign_count,colour\n"
            let result = try await service.importText(
                header + lines.joined(), "--column created_at=at --column sign_count=counter")
            #expect(result.status == 0 && result.output.contains("2 added"), "\(result)")
            let notes = result.errors.split(separator: "\n").filter { $0.hasPrefix("note") }
            #expect(notes.count == 1 && notes.first?.contains("\"colour\" is not imported") == true, "\(result)")
            for phone in phones {
                #expect(try await service.outcome(of: phone, counter: 7) == "replayed")
                #expect(try await service.outcome(of: phone, counter: 8) == "ok")
            }
        }
    }

    @Test func aDryRunPredictsTheImportAndWritesNothing() async throws {
        try await TestService.run { service in
            let known = newPhone()
            let new = newPhone()
            _ = try await service.importRows([row(known)])
            let audit = try await service.admin.call("GET", "/v1/admin/audit")
            let rows = try [row(known, "revoked: true"), row(new), row(new), row(newPhone(), "counter: 'x'")]

            let dry = try await service.importRows(rows, "--dry-run --json")
            #expect(dry.status == 1)
            #expect(dry.output == #"{"added":1,"bad":1,"revoked":1,"unchanged":1,"updated":1}"# + "\n")
            #expect(try await service.outcome(of: known) == "ok")
            #expect(try await service.outcome(of: new) == "unknown_instance")
            #expect(try await service.admin.call("GET", "/v1/admin/audit") == audit)
            #expect(try await service.importRows(rows, "--json").output == dry.output)
        }
    }

    @Test(.enabled(if: Tools.python != nil, "Python is not installed."))
    func progressIsRedrawnOnlyOnATerminal() async throws {
        try await TestService.run { service in
            let shell = Shell()
            let command = try service.importCommand(of: JSON.text(row(newPhone())), in: shell)
            let python = try #require(Tools.python)
            let onTerminal = try await shell.run(
                "TERM=xterm '\(python)' -c 'import pty, sys; pty.spawn(sys.argv[1:])' \(command)")
            #expect(onTerminal.output.contains("\r\u{1B}[K1 row read (100%)\r\u{1B}[K"), "\(onTerminal)")
            #expect(try await shell.run(command).errors == "")
        }
    }
}
