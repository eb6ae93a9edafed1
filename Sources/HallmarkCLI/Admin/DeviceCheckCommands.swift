import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkEmulator
import HallmarkServer
import HallmarkVerifier
import HallmarkWire

extension Command {
    static let deviceCheck = Command(
        group: "device-check", summary: "Read and write the two bits that Apple keeps for a phone.",
        of: [
            deviceCommand("validate", "Ask whether a device token is genuine.") { _ in
                "\(Terminal.tick) Apple accepts the token."
            },
            deviceCommand("query", "Print the phone's bits.", describe: describeBits),
            deviceCommand(
                "update", "Set one bit or both. The other is kept.",
                options: ["bit0", "bit1"].map { Option($0, "true|false", help: "The new value of \($0).") },
                describe: describeBits),
            deviceCommand(
                "claim", "Set a bit if it is clear, and say whether it was. Either answer exits with 0.",
                options: [Option("bit", "0|1", help: "Which bit.")]
            ) { reply in
                reply["claimed"] == .bool(true)
                    ? "\(Terminal.tick) Claimed."
                    : "\(Terminal.cross) Already claimed. The bits last changed in \(month(in: reply))."
            },
        ],
        notes: "A TOKEN is in base64 or hex, or - for standard input.\n\(adminNote) A backend key will do.")

    private static func deviceCommand(
        _ name: String, _ summary: String, options: [Option] = [],
        describe: @escaping @Sendable ([String: JSONValue]) -> String
    ) -> Command {
        Command(name: name, summary: summary, operand: "TOKEN", options: options + Option.ofAdmin) { arguments in
            var request = BitsRequest(deviceToken: try arguments.deviceToken())
            request.bit0 = try arguments.boolean("bit0")
            request.bit1 = try arguments.boolean("bit1")
            request.bit = try arguments.parsed("bit", as: "0 or 1") { ["0": 0, "1": 1][$0] }
            guard options.isEmpty || options.contains(where: { arguments.has($0.name) }) else {
                throw UsageError("Give \(options.map { "--\($0.name)" }.joined(separator: " or ")).")
            }
            let reply = try await arguments.adminClient().call(
                "POST", "/v1/device-check/\(name)", body: JSON.encode(request), as: [String: JSONValue].self)
            return try arguments.show(reply, describe)
        }
    }

    @Sendable private static func describeBits(_ reply: [String: JSONValue]) -> String {
        guard reply["set"] == .bool(true) else { return "The bits have never been set." }
        return
            "bit0 is \(reply["bit0"] == .bool(true)) and bit1 is \(reply["bit1"] == .bool(true)), as of \(month(in: reply))."
    }

    private static func month(in reply: [String: JSONValue]) -> String {
        if case .string(let month) = reply["last_update"] { month.printable } else { "an unknown month" }
    }
}

extension Arguments {
    fileprivate func deviceToken() throws -> Data {
        let word = try requiredOperand("the device token")
        let text =
            word == "-"
            ? String(
                decoding: try Files.read(.standardInput, named: "standard input", limit: Limits.body), as: UTF8.self)
            : word
        do {
            return try BinaryField.deviceToken.read(.string(text), label: "The device token")
        } catch let problem as Problem {
            throw UsageError(problem.detail)
        }
    }

    fileprivate func boolean(_ name: String) throws -> Bool? {
        try parsed(name, as: "true or false") { Bool($0.lowercased()) ?? ["0": false, "1": true][$0] }
    }
}
