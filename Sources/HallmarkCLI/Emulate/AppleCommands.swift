import Foundation
import HallmarkEmulator
import HallmarkHTTP
import HallmarkTesting

/// The commands that emulate Apple's servers.
extension Command {
    static let standInApple = Command(
        name: "apple", summary: "Emulate Apple's DeviceCheck and risk metric servers.",
        options: [
            .state, Option("listen", "HOST:PORT", help: "Where it listens (default: 127.0.0.1:8082)."),
            Option("fail", "NAME", help: "Fail every call in this way."),
        ],
        notes: """
            Give the service what `hallmark emulate apple-key` prints, and these settings:
              apple: { team_id: "\(StandInKey.teamID)", key_id: "\(StandInKey.keyID)", key_file: "…", url: "http://127.0.0.1:8082" }
            It keeps its bits in memory. While it runs, POST \(StandInApple.controlPath)NAME sets a failure, and \(StandInApple.controlPath)none ends it:
            \(stride(from: 0, to: AppleFailure.allCases.count, by: 6).map { "  " + AppleFailure.allCases[$0...].prefix(6).map(\.rawValue).joined(separator: " ") }.joined(separator: "\n"))
            """
    ) { arguments in
        let folder = try arguments.stateFolder()
        let signals = StopSignals()
        let apple = try StandInApple(authority: folder.authority(), key: folder.appleKey())
        apple.failure = try arguments.parsed("fail", as: "a name that --help lists", AppleFailure.init)
        let address =
            try arguments.parsed("listen", as: "HOST:PORT", ListenAddress.init)
            ?? ListenAddress(host: "127.0.0.1", port: 8082)
        let socket: ListeningSocket
        do { socket = try ListeningSocket(address) } catch {
            throw UsageError("Cannot listen on \(address): \(error). Give another with --listen.")
        }
        let server = try apple.serve(on: socket)
        Terminal.log(
            "Emulating Apple's servers at http://\(socket.address), for the team \(StandInKey.teamID) and the key \(StandInKey.keyID)."
        )
        await signals.wait()
        await server.stop(grace: .zero)
        return .success
    }

    static let appleKey = Command(
        name: "apple-key", summary: "Print the .p8 key that the emulated Apple servers accept.", options: [.state]
    ) {
        Terminal.print(try $0.stateFolder().appleKey().pem().trimmed)
        return .success
    }

    static let deviceToken = Command(
        name: "device-token", summary: "Print a new DeviceCheck token. The phone keeps its bits, even after reset.",
        options: [.state, .phone]
    ) { arguments in
        Terminal.print(
            try arguments.stateFolder().authority().deviceToken(for: SelectedPhone(arguments).name)
                .base64EncodedString())
        return .success
    }
}
