import Foundation
import HallmarkAndroid
import HallmarkCore
import HallmarkServer
import HallmarkVerifier

extension Command {
    static let initialize = Command(
        name: "init", summary: "Write a first settings file for your apps, and print the next steps.",
        options: [
            Option(
                "app", "APP_ID", repeatable: true,
                help: "An app, such as ABCDE12345.com.example.app or android:com.example.app. Repeatable."),
            Option(
                "signer", "SHA256", repeatable: true,
                help: "The SHA-256 of the Android apps' signing certificate. Repeatable."),
            Option("url", "URL", help: "How apps reach the service (default: \(StarterSettings.localURL))."),
            Option("config", "FILE", help: "The file to write (default: \(StarterSettings.defaultFile))."),
        ],
        notes: """
            On a terminal, it asks for the App IDs and the signer if you leave them out. It never overwrites a file.
            The guards that it writes only observe, so a request with no token passes until you enforce them.
            """
    ) { arguments in
        let file = arguments["config"] ?? StarterSettings.defaultFile
        guard !Files.exists(file) else {
            throw UsageError("\(file.printable) already exists. Edit it, or name another file with --config.")
        }
        let url = try arguments.parsed(
            "url", as: "a URL such as https://attest.example.com", ServiceURL.init(validating:))
        let appIDs = try arguments.appIDs()
        let settings = StarterSettings(
            appIDs: appIDs, signers: try arguments.signers(for: appIDs), url: url?.text ?? StarterSettings.localURL)
        // The file holds no secret, and the service often runs as another user.
        do { try Data(settings.text().utf8).write(to: URL(fileURLWithPath: file), options: .withoutOverwriting) } catch
        {
            throw FileError("write", file)
        }
        Terminal.print(settings.nextSteps(file: file))
        return .success
    }
}

extension Arguments {
    fileprivate func appIDs() throws -> [String] {
        let question = "Which apps? Give App IDs such as ABCDE12345.com.example.app and android:com.example.app:"
        let ids = try givenOrAsked("app", question, separators: .whitespacesAndNewlines) { id in
            guard ServiceRules.validAppID(id) != nil else {
                throw UsageError("\(id.quoted) must be \(ServiceRules.appIDForm).")
            }
            return id
        }
        guard !ids.isEmpty else { throw UsageError("Name your app, as in --app ABCDE12345.com.example.app.") }
        return ids
    }

    fileprivate func signers(for appIDs: [String]) throws -> [Data] {
        guard appIDs.contains(where: AndroidAppSettings.isValid) else {
            guard !has("signer") else { throw UsageError("--signer is for an Android app, and --app names none.") }
            return []
        }
        let source =
            "Play Console shows it under App integrity, and `hallmark emulate signer` prints an emulated app's."
        let question = "What is the SHA-256 of the Android app's signing certificate? \(source)"
        // A line that is pasted from keytool has a space in it.
        let signers = try givenOrAsked("signer", question, separators: .newlines) { text in
            do { return try AndroidApp.signer(parsing: text) } catch let error as VerificationError {
                throw UsageError(error.reason)
            }
        }
        guard !signers.isEmpty else {
            throw UsageError("An Android app needs --signer, the SHA-256 of its signing certificate. \(source)")
        }
        return signers
    }

    /// Returns the distinct values, which commas or `separators` may separate. A person at a terminal gets another try.
    private func givenOrAsked<Value: Equatable>(
        _ name: String, _ question: String, separators: CharacterSet, parse: (String) throws -> Value
    )
        throws -> [Value]
    {
        func values(in text: String) throws -> [Value] {
            try text.components(separatedBy: separators.union([","])).map(\.trimmed).filter { !$0.isEmpty }.map(parse)
                .reduce(into: []) { if !$0.contains($1) { $0.append($1) } }
        }
        guard !has(name), Terminal.isInteractive else { return try values(in: all(name).joined(separator: ",")) }
        while true {
            Terminal.print(question)
            guard let answer = readLine() else { return [] }
            if answer.trimmed.isEmpty { continue }
            do { return try values(in: answer) } catch let error as UsageError {
                Terminal.complain(error.message)
            }
        }
    }
}
