import Foundation
import HallmarkServer
import HallmarkTesting

extension Command {
    static let emulate = Command(
        name: "emulate",
        summary: "Act as a phone, for shell scripts and tests in any language.",
        subcommands: [
            writeRoot, signer, enrol, renew, token, headers, clientAttestation, expire, attest, assert, receipt,
            deviceToken,
            standInApple, appleKey, reset, flaws,
        ],
        notes: """
            The first command that gives --app makes the phone. Later ones remember it, and its service.
            Its evidence leads to a test root, so only a verifier given that root accepts it.

            Example:
              hallmark emulate root > root.pem
              hallmark serve --app ABCDE12345.com.example.app --test-root root.pem &
              hallmark emulate token --app ABCDE12345.com.example.app --url http://127.0.0.1:8080

            An app such as android:com.example.app makes an Android phone. --fact sets these:
            \(AndroidFact.table)
            """
    ) { _ in
        throw UsageError("Name a command, such as root, token or attest.")
    }

    private static let writeRoot = Command(
        name: "root", summary: "Print the folder's test root in PEM, for --test-root.", options: [.state]
    ) { arguments in
        Terminal.print(try arguments.stateFolder().authority().rootPEM.trimmed)
        return .success
    }

    private static let signer = Command(
        name: "signer", summary: "Print the signer of an emulated Android app, for the service's settings.",
        notes: "To test with the settings of your real app, give a phone its signer with --fact signer=SHA256."
    ) { _ in
        Terminal.print(TestAndroidPhone.defaultSigner.hex)
        return .success
    }

    private static let reset = Command(
        name: "reset", summary: "Forget a phone and its key, as a reinstall does. The root stays.",
        options: [.state, .phone]
    ) { arguments in
        try SelectedPhone(arguments).forget()
        return .success
    }

    private static let flaws = Command(
        name: "flaws", summary: "List what --flaw takes, and the error code that each causes."
    ) { _ in
        func printGroup(_ kind: String, _ flaws: [(name: String, code: ErrorCode, summary: String)]) {
            let rows = flaws.map { ($0.name.padded(to: 23), "\($0.code.rawValue.padded(to: 19))  \($0.summary)") }
            Terminal.print("Of \(kind):\n\(Terminal.table(rows))\n")
        }
        let apple = [
            ("attestations", Flaw.ofAttestations), ("receipts", Flaw.ofReceipts), ("assertions", Flaw.ofAssertions),
        ]
        let android = [
            ("Android's chains", AndroidFlaw.ofChains), ("Android's boot", AndroidFlaw.ofBoot),
            ("Android's signatures", AndroidFlaw.ofSignatures),
        ]
        for (kind, flaws) in apple { printGroup(kind, flaws.map { ($0.name, $0.expectedCode, $0.summary) }) }
        for (kind, flaws) in android { printGroup(kind, flaws.map { ($0.name, $0.expectedCode, $0.summary) }) }
        Terminal.print("The service enrols a key whose receipt is flawed, and flags its tokens.")
        Terminal.print("`hallmark verify` accepts a flawed boot, and reports it. The service's policy denies it.")
        return .success
    }
}
