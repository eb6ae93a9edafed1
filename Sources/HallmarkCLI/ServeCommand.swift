import Foundation
import HallmarkCore
import HallmarkServer

extension Command {
    static let serve = Command(
        name: "serve",
        summary: "Run the service, which enrols phones, issues tokens and guards backends.",
        options: Option.ofService,
        notes: """
            Flags override HALLMARK_* variables, which override the file. docs/reference/settings.md lists every setting.
            HALLMARK_SECRET is the master secret; without it, the first start makes one in the data folder.
            HALLMARK_ADMIN_KEY sets an admin key; without it, the first start makes one and prints it.
            SIGTERM, SIGHUP or Ctrl-C finishes the requests under way and exits with 0.

            Example:
              hallmark serve --app ABCDE12345.com.example.app --url https://attest.example.com
            """
    ) { arguments in
        let settings = try arguments.serviceSettings()
        let roots = try arguments.trustRoots()

        let signals = StopSignals()
        let logWriter = LogWriter()
        defer { logWriter.finish() }
        var log = Log(write: logWriter.add)
        log.lostLines = { logWriter.lostLines }
        let server = try await Server(settings: settings, roots: roots, log: log)
        if let key = server.firstAdminKey {
            Terminal.print(
                "This is the first admin key, and it is shown only once. Commands take it from the environment:")
            Terminal.print("export \(AdminKey.variable)=\(key)")
        }
        guard Terminal.lostOutputCause == nil else {
            try await server.revokeFirstAdminKey()
            await server.stop()
            Terminal.complain(
                "The first admin key could not be shown, so it has been revoked. The next start makes another.")
            return .failure
        }
        await signals.wait()
        await server.stop()
        return .success
    }
}

extension Option {
    /// For commands that open the service's database.
    static let ofService: [Option] = [
        Option(
            "app", "APP_ID", repeatable: true,
            help: "An app to accept, such as ABCDE12345.com.example.app. Repeatable."),
        Option(
            "environment", "LIST", repeatable: true,
            help: "production (the default), development, or both with a comma."),
        Option(
            "url", "URL", repeatable: true,
            help: "How apps reach the service (default: the listen address). Repeatable."),
        Option("listen", "HOST:PORT", help: "The listener for apps (default: 127.0.0.1:8080)."),
        Option(
            "private-listen", "HOST:PORT",
            help: "The listener for backends and operators (default: 127.0.0.1:8081)."),
        Option("data", "DIR", help: "The folder for the database (default: hallmark-data)."),
        Option("database", "URL", help: "A PostgreSQL database, in place of that folder."),
        Option("config", "FILE", help: "Read settings from this JSON5 file."),
        .testRoot,
    ]
}

extension Arguments {
    func serviceSettings() throws -> Settings {
        guard !has("data") || !has("database") else { throw UsageError("Give only one of --data and --database.") }
        let settingOfOption = [
            ("app", "apps"), ("environment", "environment"), ("url", "url"), ("listen", "listen"),
            ("private-listen", "private_listen"), ("data", "data"), ("database", "database"),
        ]
        return try settings(from: settingOfOption, needsApps: true)
    }
}
