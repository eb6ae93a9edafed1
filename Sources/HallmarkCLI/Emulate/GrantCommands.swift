import Foundation
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkTesting

/// The commands that talk to a service.
extension Command {
    static let enrol = Command(
        name: "enrol", summary: "Register with a service, and print the grant or the refusal as JSON.",
        options: grantOptions,
        notes: "A service does not read the attestation of a key that it knows. Use a new phone for each flaw."
    ) {
        try await printOutcome(
            of: GrantFlow($0, flaws: Flaw.ofAttestations + Flaw.ofReceipts + Flaw.ofAssertions), .register)
    }

    static let renew = Command(
        name: "renew", summary: "Renew with a service, and print the grant or the refusal as JSON.",
        options: grantOptions
    ) { try await printOutcome(of: GrantFlow($0, flaws: Flaw.ofAssertions), .renew) }

    static let token = Command(
        name: "token", summary: "Print a fresh token, enrolling first if need be.",
        options: grantOptions.filter { $0.name != "flaw" }
    ) { arguments in
        // Registering a known key counts as a renewal, so this is right whatever the service remembers.
        let flow = try GrantFlow(arguments, flaws: [])
        switch try await flow.send(.register) {
        case .success(let grant): Terminal.print(grant.token)
        case .failure(let problem):
            throw Problem(problem.code, "Refused: \(problem.code.rawValue.printable). \(problem.detail.printable)")
        }
        return .success
    }

    private static let grantOptions =
        [
            Option("url", "URL", help: "The service (default: the phone's last one, or \(GrantFlow.defaultService))."),
            Option(
                "signal", "NAME", repeatable: true, help: "Report a signal, such as debugger, this once. Repeatable."),
        ] + Option.phoneTraits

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

private struct GrantFlow {
    static let defaultService = "http://\(Settings().listen)"

    private let phone: ChosenPhone
    private let service: String?
    private let signals: [String]
    private let flaw: Flaw?

    init(_ arguments: Arguments, flaws: [Flaw]) throws {
        phone = try ChosenPhone(arguments)
        service = try arguments.parsed("url", as: "a URL such as \(Self.defaultService)", ServiceURL.init(validating:))?
            .text
        signals = arguments.all("signal")
        flaw = try arguments.flaw(among: flaws)
    }

    func send(_ type: TextType) async throws -> Result<Grant, Problem> {
        let service = try phone.use { self.service ?? $0.service ?? Self.defaultService }
        guard let base = URL(string: service) else { throw UsageError("\(service.quoted) is not a URL. Give --url.") }
        let client = ServiceClient(base: base)
        do {
            let challenge = try await client.challenge()
            // The counter is saved before the request goes, as a Secure Enclave would have it.
            let request = try phone.use { saved in
                if let flaw, !Flaw.ofAssertions.contains(flaw), saved.enrolledWith == service {
                    throw UsageError(
                        "This phone is enrolled, so the service would not read its attestation. Give a new --phone.")
                }
                saved.service = service
                saved.app.signals = signals
                return try type == .register
                    ? saved.app.registration(service: service, challenge: challenge, flaw: flaw)
                    : saved.app.renewal(service: service, challenge: challenge, flaw: flaw)
            }
            let grant = try await client.send(request)
            try phone.use { $0.enrolledWith = service }
            return .success(grant)
        } catch let problem as Problem {
            return .failure(problem)
        }
    }
}
