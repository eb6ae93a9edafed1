import Foundation
import HallmarkEmulator
import HallmarkTesting
import HallmarkVerifier

/// The commands that make evidence without calling a service, for a backend with a protocol of its own.
extension Command {
    static let attest = Command(
        name: "attest", summary: "Print an attestation, as a case for `hallmark verify` or your own backend.",
        options: Option.clientData + [madeAt] + Option.ofPhone
    ) { arguments in
        let time = try arguments.time() ?? Date()
        let hash = try arguments.clientDataHash()
        if case .android(let app) = try SelectedPhone(arguments).use({ $0.app }) {
            return try printChain(of: app, challenge: hash, arguments, at: time)
        }
        let flaw = try arguments.flaw(among: Flaw.ofAttestations + Flaw.ofReceipts)
        return try printCase(.attestation, arguments, at: time) {
            try $0.attest(clientDataHash: hash, flaw: flaw, at: time)
        }
    }

    static let assert = Command(
        name: "assert", summary: "Print an assertion, as a case for `hallmark verify` or your own backend.",
        options: Option.clientData + Option.ofPhone
    ) { arguments in
        let flaw = try arguments.flaw(among: Flaw.ofAssertions)
        let hash = try arguments.clientDataHash()
        return try printCase(.assertion, arguments, at: nil) { try $0.assert(clientDataHash: hash, flaw: flaw) }
    }

    static let receipt = Command(
        name: "receipt", summary: "Print a refreshed receipt, such as Apple's risk metric service returns, as a case.",
        options: [Option("risk-metric", "N", help: "How many keys the phone has attested (default: 1)."), madeAt]
            + Option.ofPhone
    ) { arguments in
        let flaw = try arguments.flaw(among: Flaw.ofReceipts)
        let time = try arguments.time() ?? Date()
        let metric = Int(try arguments.wholeNumber("risk-metric") ?? 1)
        return try printCase(.receipt, arguments, at: time) {
            try $0.refreshedReceipt(riskMetric: metric, flaw: flaw, at: time)
        }
    }

    private static let madeAt = Option(
        "at", "TIME", help: "Make it as of this time, such as 2026-10-12T06:20:13Z (default: now).")

    private static func printChain(of app: EmulatedAndroidApp, challenge: Data, _ arguments: Arguments, at time: Date)
        throws -> ExitStatus
    {
        let flaw = try arguments.flaw(among: AndroidFlaw.ofChains + AndroidFlaw.ofBoot)
        let chain = try app.phone.chain(for: app.key, challenge: challenge, flaw: flaw, at: time)
        let signed = try arguments.clientData()
        var fields: [String: JSONValue] = [
            "kind": .string(ChainCase.kind), "app_id": .string(app.appID), "at": .string(time.rfc3339),
            "chain": .list(chain.map { .string($0.base64EncodedString()) }),
            "signers": .list(app.phone.facts.signers.map { .string($0.hex) }),
            "client_data_hash": .string(challenge.base64EncodedString()),
        ]
        fields["client_data"] = signed?.data.map { .string($0.base64EncodedString()) }
        try Terminal.print(json: fields)
        return .success
    }

    private static func printCase(
        _ kind: EvidenceKind, _ arguments: Arguments, at time: Date?, make: (inout TestPhone) throws -> Data
    ) throws -> ExitStatus {
        let item = try SelectedPhone(arguments).use { saved in
            guard case .apple(var app) = saved.app else {
                throw UsageError("Android has no \(kind.rawValue)s. Use `hallmark emulate attest`, or another --phone.")
            }
            let before = app.phone
            var item = EvidenceCase(kind, evidence: try make(&app.phone))
            saved.app = .apple(app)
            item.appID = before.appID
            item.environment = before.environment
            item.keyID = before.keyID
            item.at = time
            if kind != .attestation { item.publicKey = before.publicKey }
            if kind == .assertion { item.previousCounter = before.counter }
            if let given = try arguments.clientData() {
                item.clientData = given.data
                item.clientDataHash = given.hash
            }
            return item
        }
        try Terminal.print(json: item.json)
        return .success
    }
}

extension Arguments {
    fileprivate func clientDataHash() throws -> Data {
        guard let given = try clientData(), let hash = given.hash ?? given.data.map(TestPhone.clientDataHash) else {
            throw UsageError("Give what the phone should sign, with --challenge or one of the --client-data options.")
        }
        return hash
    }
}
