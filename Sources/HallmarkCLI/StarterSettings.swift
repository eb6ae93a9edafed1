import Foundation
import HallmarkServer
import HallmarkWire

/// The settings file that `hallmark init` writes.
struct StarterSettings {
    static let defaultFile = "hallmark.json5"
    static let localURL = "http://\(Settings().listen)"

    let appIDs: [String]
    let signers: [Data]
    let url: String

    func text() throws -> String {
        let apps = try appIDs.map { id in
            let signerList = try Platform(appID: id) == .android ? ", signers: \(JSON.text(signers.map(\.hex)))" : ""
            return "    { id: \(try JSON.text(id))\(signerList) },"
        }
        return """
            // Hallmark's settings. docs/reference/settings.md lists them all, and `hallmark doctor` checks them.
            {
              // The address at which apps reach the service. Real phones need HTTPS.
              url: \(try JSON.text(url)),
              listen: "\(Settings().listen)", // For apps.
              private_listen: "\(Settings().privateListen)", // For backends, proxies and operators.
              apps: [
            \(apps.joined(separator: "\n"))
              ],
              // A guard that observes reports a bad request, and lets it through. The policy switches it to enforce.
              guards: {
                api: { level: "token", default_mode: "observe" },
                token: { level: "token", default_mode: "observe" }, // The built-in guard.
                // For a route whose requests the app signs, behind a backend library:
                // pay: { level: "assertion", body: "forwarded", default_mode: "observe" },
              },
              // The guard for each of your API's paths. The first match wins.
              routes: [
                { path: "/*", methods: ["OPTIONS"], guard: null },
                { path: "/*", guard: "api" },
              ],
            }

            """
    }

    func nextSteps(file: String) -> String {
        let config = "--config \(Terminal.shellWord(file))"
        return """
            Wrote \(file.printable). Its guards observe, so a request with no token still passes.

            Next:
              1. Start the service. It prints an admin key once, so keep that.
                   hallmark serve \(config)
                 With no phone, trust emulated phones instead:
                   hallmark emulate root > root.pem
                   hallmark serve \(config) --test-root root.pem --data trial-data
              2. Add the SDK to your app: docs/guides/ios.md and docs/guides/android.md.
              3. Guard your API with a library (docs/guides/backend.md), or with a proxy:
                   hallmark proxy-config nginx \(config) --backend 127.0.0.1:3000
              4. Watch the console, at http://\(Settings().privateListen)/console. Then enforce: docs/guides/rollout.md.
            """
    }
}
