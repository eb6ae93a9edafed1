import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkCLI

/// Runs the manual's shell and settings examples, and holds its lists to the code. Its Swift examples need a package
/// of their own, which a script builds.
struct ManualTests {
    static let manual = ((try? FileManager.default.subpathsOfDirectory(atPath: projectFolder.path + "/docs")) ?? [])
        .filter { $0.hasSuffix(".md") }.sorted()
    static let pages = ["README.md"] + manual.map { "docs/\($0)" }
    static let otherPages =
        ["CONTRIBUTING.md", "SECURITY.md"]
        + ["backends/python", "backends/node", "backends/go", "vectors"].map { "\($0)/README.md" }

    private static func text(of page: String) -> String {
        (try? String(contentsOf: projectFolder.appendingPathComponent(page), encoding: .utf8)) ?? ""
    }

    private static func blocks(_ language: String, in page: String) -> [String] {
        pieces(of: page, from: "```\(language)\n", to: "```")
    }

    /// The text between each `opening` and the next `closing`.
    private static func pieces(of page: String, from opening: String, to closing: String) -> [String] {
        text(of: page).components(separatedBy: opening).dropFirst().map { $0.components(separatedBy: closing)[0] }
    }

    /// A comment that starts with `# →` is something that the commands print.
    /// `make rehearse` runs the rollout guide, which takes minutes.
    @Test(arguments: pages.filter { $0 != "docs/guides/rollout.md" && !blocks("sh", in: $0).isEmpty })
    func shellExamplesPrintWhatTheySay(page: String) async throws {
        var script =
            "export HALLMARK_LISTEN=127.0.0.1:8080 HALLMARK_PRIVATE_LISTEN=127.0.0.1:8081\n"
            + Self.blocks("sh", in: page).joined()
        if script.contains("nginx -"), Tools.nginx == nil { try Test.cancel("nginx is not installed.") }
        if script.contains("node -"), Tools.node == nil { try Test.cancel("Node is not installed.") }
        if script.contains("softhsm2"), Tools.softHSM == nil { try Test.cancel("SoftHSM is not installed.") }
        let sockets = try (0..<5).map { _ in try freePort() }
        for (usual, free) in zip([8080, 8081, 8082, 8000, 3000], sockets) {
            script = script.replacingOccurrences(of: "\\b\(usual)\\b", with: "\(free)", options: .regularExpression)
        }

        let result = try await Shell().run(
            """
            export no_proxy=127.0.0.1 PATH='\(projectFolder.path)/.build/python/bin':$PATH:/usr/sbin
            ln -s '\(Tools.examples)' examples
            trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
            \(script)
            """)
        #expect(result.status == 0, "\(result)")
        let promises = script.components(separatedBy: "# → ").dropFirst().map { $0.prefix { $0 != "\n" } }
        #expect(!promises.isEmpty)
        for promise in promises { #expect(result.output.contains(promise), "\(result)") }
    }

    @Test func theReadmesSwiftIsPartOfAnExampleThatIsBuilt() throws {
        let built = Self.blocks("swift", in: "docs/guides/ios.md").joined()
        for line in try #require(Self.blocks("swift", in: "README.md").first).split(separator: "\n") {
            #expect(built.contains(line))
        }
    }

    @Test func theReadmesPythonIsPartOfAnExampleThatIsRun() throws {
        let shown = try #require(Self.blocks("python", in: "README.md").first)
        #expect(Self.text(of: "backends/python/README.md").contains(shown))
    }

    @Test func theReadmesKotlinIsPartOfAnExampleThatIsBuilt() throws {
        let built = Self.blocks("kotlin", in: "docs/guides/android.md").joined()
        for line in try #require(Self.blocks("kotlin", in: "README.md").first).split(separator: "\n") {
            #expect(built.contains(line))
        }
    }

    @Test func theSettingsExampleLoads() throws {
        let folder = try TemporaryFolder()
        let example = try #require(Self.blocks("json5", in: "docs/reference/settings.md").first)
        let settings = try Settings(file: folder.write(example.bytes, to: "hallmark.json5"), variables: [:], flags: [])
        #expect(settings.rules.apps.map(\.id).contains(appID))
    }

    @Test func theGuardsExamplesLoad() throws {
        let examples = Self.blocks("json5", in: "docs/reference/guards.md")
        try #require(examples.count == 2)
        let folder = try TemporaryFolder()
        let text = "{ apps: '\(appID)', guards: { api: { level: 'token' }, pay: { level: 'token' } }, \(examples[0]) }"
        let rules = try Settings(file: folder.write(text.bytes, to: "hallmark.json5"), variables: [:], flags: []).rules
        #expect(rules.routes.count == 3)
        try Policy(parsing: "{ \(examples[1]) }".bytes).requireKnownNames(in: rules.policyScope)
    }

    @Test func theWebhooksExampleLoads() throws {
        let folder = try TemporaryFolder()
        try folder.write("whsec_\(Data(count: 32).base64EncodedString())".bytes, to: "webhook-secret")
        let example = try #require(Self.blocks("json5", in: "docs/guides/investigate.md").first)
        let file = try folder.write(example.bytes, to: "hallmark.json5")
        #expect(try Settings(file: file, variables: ["HALLMARK_APPS": appID], flags: []).rules.webhooks.count == 1)
    }

    @Test func theGradleExampleNamesWhatTheTestedProjectUses() throws {
        let example = try #require(Self.blocks("gradle", in: "docs/guides/android.md").first)
        let coordinates = "hallmark:hallmark-android:\(Server.version)"
        #expect(example.contains(coordinates))
        #expect(Self.text(of: "android/tests/gradle/build.gradle").contains(coordinates))
    }

    @Test func thePolicyExampleIsValid() throws {
        var rules = ServiceRules()
        rules.apps = [AppleApp(id: appID)]
        let policy = try Policy(parsing: #require(Self.blocks("json5", in: "docs/reference/policy.md").first).bytes)
        try policy.requireKnownNames(in: rules.policyScope)
        #expect(policy.enforcement(of: "token", Guard(level: .token)).mode == .observe)
        #expect(policy.lockOut(in: rules.policyScope) == nil)
    }

    @Test func theErrorsPageGivesEachCodesStatusAndAction() {
        let page = Self.text(of: "docs/reference/errors.md")
        let names = Self.pieces(of: "Sources/HallmarkWire/ErrorCode.swift", from: "ErrorCode(rawValue: \"", to: "\"")
        #expect(!names.isEmpty)
        for name in names {
            let problem = Problem(ErrorCode(rawValue: name), "")
            // The service only flags a bad receipt.
            let reply = name == "receipt_invalid" ? "none | none" : "\(problem.status) | \(problem.action.rawValue)"
            #expect(page.contains("\n| `\(name)` | \(reply) | "), "\(name): \(reply)")
        }
    }

    @Test func theErrorsPageListsEveryErrorAndNoOther() {
        let declarations: [(file: String, opening: String)] = [
            ("HallmarkWire/ErrorCode", "ErrorCode(rawValue: \""),
            ("HallmarkClient/HallmarkError", "Cause(rawValue: \""),
            ("HallmarkDeviceCheck/DeviceCheckError", "Cause(description: \""),
        ]
        let errors = declarations.flatMap { Self.pieces(of: "Sources/\($0.file).swift", from: $0.opening, to: "\"") }
        let actions = ["retry", "renew", "reattest", "stop"]
        let rows = Self.pieces(of: "docs/reference/errors.md", from: "\n| `", to: "`")
        #expect(rows.sorted() == (errors + actions).sorted())
    }

    @Test func theCommandsPageListsEveryCommandAndNoOther() {
        let commands = UsageTests.commands().filter { $0.command.subcommands.isEmpty }.map { $0.path }
        // Operands are in capitals.
        let rows = Self.pieces(of: "docs/reference/commands.md", from: "\n| `", to: "`").map {
            (row: String) -> String in
            row.components(separatedBy: " ").filter { $0 == $0.lowercased() }.joined(separator: " ")
        }
        #expect(rows.sorted() == commands.sorted())
    }

    @Test(arguments: [("Sources", "Hallmark"), ("Sources/HallmarkCore", "")])
    func theArchitecturePageNamesEveryFolder(in parent: String, startingWith prefix: String) throws {
        let page = Self.text(of: "docs/background/architecture.md")
        let names = try FileManager.default.contentsOfDirectory(atPath: "\(projectFolder.path)/\(parent)")
            .filter { $0.hasPrefix(prefix) && !$0.contains(".") }
        #expect(!names.isEmpty)
        for name in names { #expect(page.contains("\n| `\(name)` "), "\(name)") }
    }

    @Test func theIndexLinksToEveryPage() {
        let index = Self.text(of: "docs/README.md")
        for page in Self.manual where page != "README.md" { #expect(index.contains("](\(page))"), "\(page)") }
    }

    @Test func theManualStaysUnder32000Words() {
        #expect(Self.pages.flatMap { Self.text(of: $0).split(whereSeparator: \.isWhitespace) }.count < 32_000)
    }

    @Test(arguments: pages + otherPages)
    func linksLeadSomewhere(page: String) {
        let folder = projectFolder.appendingPathComponent(page).deletingLastPathComponent()
        for link in Self.text(of: page).components(separatedBy: "](").dropFirst() where !link.hasPrefix("http") {
            let path = String(link.prefix { $0 != ")" && $0 != "#" })
            #expect(FileManager.default.fileExists(atPath: folder.appendingPathComponent(path).path), "\(path)")
            guard let anchor = link.prefix(while: { $0 != ")" }).components(separatedBy: "#").dropFirst().first else {
                continue
            }
            let target = path.isEmpty ? page : "\(NSString(string: "./" + page).deletingLastPathComponent)/\(path)"
            let anchors = Self.text(of: target).split(separator: "\n").filter { $0.hasPrefix("#") }.map { heading in
                heading.lowercased().filter { $0.isLetter || $0.isNumber || " -_".contains($0) }.split(separator: " ")
                    .joined(separator: "-")
            }
            #expect(anchors.contains(anchor), "\(path)#\(anchor)")
        }
    }
}
