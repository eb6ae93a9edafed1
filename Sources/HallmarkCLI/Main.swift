import Foundation
import HallmarkServer
import HallmarkWire

@main
enum Main {
    static let root: Command = Command(
        name: "hallmark",
        summary: "Know that a request comes from your genuine app, on a genuine phone.",
        subcommands: [
            .demo, .initialize, .serve, .proxyConfig, .policy, .instances, .accounts, .keys, .audit, .deviceCheck,
            .rotate,
            .database, .doctor,
            .verify, .emulate, .completions,
        ],
        options: [Option("version", help: "Print the version.")],
        notes: """
            `hallmark COMMAND --help` describes a command. The manual starts at docs/README.md.
            Exit status: 0 done or valid, 1 refused or failed, 2 wrong usage or a bad setting.
            """,
        introduction: """
            Start here:
              hallmark demo                             See it work, with no phone and no settings.
              hallmark init                             Write a settings file for your apps.
              hallmark serve --config hallmark.json5    Run the service.
            """
    ) { arguments in
        guard arguments.has("version") else { throw UsageError("Name a command, such as demo, init or serve.") }
        Terminal.print("hallmark \(Server.version)")
        return .success
    }

    static func main() async {
        // A closed pipe must not kill the service.
        signal(SIGPIPE, SIG_IGN)
        bypassProxiesForLoopback()
        if CommandLine.arguments.dropFirst().first == "serve" { useBatchScheduling() }
        let status = await root.run(with: Array(CommandLine.arguments.dropFirst()))
        guard let cause = Terminal.lostOutputCause else { exit(status.rawValue) }
        Terminal.complain("Cannot write to standard output, so the result is lost: \(cause).")
        exit(ExitStatus.failure.rawValue)
    }

    /// With `SCHED_BATCH`, a woken thread does not preempt the thread that woke it, so requests pass between them in
    /// batches. Threads inherit the policy, so this runs before any starts. A policy that the operator set is kept.
    private static func useBatchScheduling() {
        #if os(Linux)
        let batchPolicy: Int32 = 3
        var parameters = sched_param()
        if sched_getscheduler(0) == SCHED_OTHER { sched_setscheduler(0, batchPolicy, &parameters) }
        #endif
    }

    /// On Linux URLSession obeys `http_proxy` even for this machine's own addresses.
    private static func bypassProxiesForLoopback() {
        let variables = ProcessInfo.processInfo.environment
        let existing = variables["no_proxy"] ?? variables["NO_PROXY"] ?? ""
        if existing != "*" { setenv("no_proxy", "127.0.0.1,localhost,::1,\(existing)", 1) }
    }
}
