import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkTesting

/// The commands that talk to a service.
extension Command {
    static let enrol = Command(
        name: "enrol", summary: "Enrol with a service, and print the grant or the refusal as JSON.",
        options: [
            Option("account", "ID", help: "Link a new phone's instance to this account, as the SDK's account does.")
        ]
            + grantOptions,
        notes: "A service does not read the attestation of a key that it knows. Use a new phone for each flaw."
    ) {
        let flaws = Flaw.ofAttestations + Flaw.ofReceipts + Flaw.ofAssertions
        return try await printOutcome(of: GrantFlow($0, flaws: flaws, androidFlaws: AndroidFlaw.all), .register)
    }

    static let renew = Command(
        name: "renew", summary: "Renew with a service, and print the grant or the refusal as JSON.",
        options: [Option("fresh-facts", help: "Have an Android phone certify its facts again, with a throwaway key.")]
            + grantOptions
    ) {
        let androidFlaws = $0.has("fresh-facts") ? AndroidFlaw.all : AndroidFlaw.ofSignatures
        return try await printOutcome(of: GrantFlow($0, flaws: Flaw.ofAssertions, androidFlaws: androidFlaws), .renew)
    }

    static let token = Command(
        name: "token", summary: "Print a fresh token, enrolling first if need be.",
        options: grantOptions.filter { $0.name != "flaw" }
    ) { arguments in
        Terminal.print(try await GrantFlow(arguments).token())
        return .success
    }

    static let headers = Command(
        name: "headers", summary: "Print the headers for one request to a guarded API, enrolling first if need be.",
        operand: "URL",
        options: [
            Option("level", "LEVEL", help: "token (the default), proof or assertion."),
            Option("method", "METHOD", help: "By default GET, or POST with a body."),
            Option("body", "TEXT", help: "The request's body."),
            Option("body-file", "FILE", help: "The same, from a file, byte for byte."),
            Option("token", "TOKEN", help: "Use this token in place of a fresh one, as a revoked phone must."),
            Option("with-token", help: "At the assertion level, print the token too, as the SDK sends it."),
        ] + grantOptions.filter { $0.name != "flaw" },
        notes: """
            Example:
              hallmark emulate headers http://127.0.0.1:8000/pay --level assertion --body '{}' > headers.txt
              curl -H @headers.txt -d '{}' http://127.0.0.1:8000/pay
            """
    ) { arguments in
        let level = try arguments.parsed("level", as: "token, proof or assertion") {
            Guard.Level(rawValue: $0.lowercased())
        }
        let body = try arguments.requestBody()
        let request = APIRequest(
            method: arguments["method"] ?? (body == nil ? "GET" : "POST"),
            url: try arguments.requiredOperand("the request's URL"), body: body ?? Data())
        var headers = try await GrantFlow(arguments).headers(for: request, at: level ?? .token)
        // Users' scripts rely on the assertion level printing one line.
        if level == .assertion, !arguments.has("with-token") { headers.removeAll { $0.0 == HeaderName.token } }
        for (name, value) in headers { Terminal.print("\(name): \(value)") }
        return .success
    }

    static let clientAttestation = Command(
        name: "client-attestation", summary: "Print the two headers that a wallet sends to an OAuth server.",
        options: [
            Option("server", "URL", help: "The OAuth server's issuer URL. The phone keeps a key for each server."),
            Option("challenge", "TEXT", help: "The server's challenge, if it gave one."),
            Option("force-new", help: "Get a new attestation, although the last one has not expired."),
        ] + grantOptions.filter { $0.name != "flaw" }
    ) { arguments in
        let server = try arguments.parsed("server", as: "a URL such as https://issuer.example.com") {
            ServiceURL(validating: $0) == nil ? nil : $0
        }
        guard let server else { throw UsageError("Give the OAuth server's issuer URL, with --server.") }
        let headers = try await GrantFlow(arguments).clientAttestationHeaders(
            for: server, challenge: arguments["challenge"], forceNew: arguments.has("force-new"))
        for (name, value) in headers.sorted(by: <) { Terminal.print("\(name): \(value)") }
        return .success
    }

    static let expire = Command(
        name: "expire", summary: "Print a copy of a token that has expired, for `headers --token`.", operand: "TOKEN",
        options: Option.ofService,
        notes: "This signs with the service's own key, so give it the service's settings and its --test-root."
    ) { arguments in
        let token = try arguments.requiredOperand("the token").trimmed
        Terminal.print(try await arguments.withLocalAdmin { admin, _ in try await admin.expiredCopy(ofToken: token) })
        return .success
    }

    private static let grantOptions =
        [
            Option("url", "URL", help: "The service (default: the phone's last one, or \(GrantFlow.defaultService))."),
            Option(
                "signal", "NAME", repeatable: true, help: "Report a signal, such as debugger, this once. Repeatable."),
        ] + Option.ofPhone

    private static func printOutcome(of flow: GrantFlow, _ type: TextType) async throws -> ExitStatus {
        switch try await flow.send(type) {
        case .success(let grant):
            try Terminal.print(json: grant)
            return .success
        case .failure(let problem):
            try Terminal.print(json: problem)
            return .failure
        }
    }
}

extension Arguments {
    private static let largestBodyFile = 64 * 1024 * 1024

    fileprivate func requestBody() throws -> Data? {
        guard let file = self["body-file"] else { return self["body"].map { Data($0.utf8) } }
        guard !has("body") else { throw UsageError("Give only one of --body and --body-file.") }
        return try Files.read(file, limit: Self.largestBodyFile)
    }
}

extension AndroidFlaw {
    fileprivate static let all = ofChains + ofBoot + ofSignatures
}
