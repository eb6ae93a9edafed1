import Foundation
import HallmarkCore
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct InitCommandTests {
    private let shell = Shell()

    private func written(_ file: String = "hallmark.json5") throws -> ServiceRules {
        try Settings(file: shell.folder[file], variables: [:], flags: []).rules
    }

    @Test func itWritesSettingsWhoseGuardsAllObserve() async throws {
        let result = try await shell.run(
            """
            hallmark init --app " $APP,\(androidAppID)" --app $APP --signer "SHA256: $(hallmark emulate signer)" \\
                --url 'https://attest.example.com/a"b' --config 'my settings.json5'
            """)
        #expect(
            result.status == 0 && result.output.contains("hallmark serve --config 'my settings.json5'"), "\(result)")
        let rules = try written("my settings.json5")
        #expect(rules.appIDs == [appID, androidAppID])
        #expect(rules.urls.map(\.text) == [#"https://attest.example.com/a"b"#])
        #expect(rules.guards.keys.sorted() == ["api", "token"])
        for (name, item) in rules.guards { #expect(Policy().enforcement(of: name, item).mode == .observe) }
    }

    @Test(.enabled(if: Tools.python != nil, "Python is not installed."))
    func onATerminalItAsksUntilTheAnswerIsValid() async throws {
        let result = try await shell.run(
            """
            printf '%s\\n' com.example.app "$APP \(androidAppID)" $(hallmark emulate signer) |
                '\(Tools.python ?? "")' -c 'import pty; pty.spawn(["hallmark", "init"])'
            """)
        #expect(result.output.contains(#""com.example.app" must be an App ID"#), "\(result)")
        #expect(try written().appIDs == [appID, androidAppID])
    }

    @Test(arguments: [
        ("", "Name your app"), ("--app com.example.app", "must be an App ID"), ("--app android:a.b", "needs --signer"),
        ("--app android:a.b --signer 12", "SHA-256"), ("--app $APP --signer 12", "--signer is for an Android app"),
        ("--app $APP --config kept", "kept already exists"),
    ])
    func aMistakeIsNamedAndWritesNothing(options: String, message: String) async throws {
        let result = try await shell.run("echo mine > kept; hallmark init \(options)")
        #expect(result.status == 2 && result.errors.contains(message), "\(result)")
        #expect(!Files.exists(shell.folder["hallmark.json5"]))
        #expect(try shell.folder.read("kept").text == "mine\n")
    }
}
