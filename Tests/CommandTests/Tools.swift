import Foundation
import HallmarkTestSupport

/// The programs that `scripts/setup-tests.sh` installs. A test whose program is missing is skipped, and says so.
enum Tools {
    static let nginx = find("nginx")
    static let caddy = find("caddy")
    static let haproxy = find("haproxy")
    static let promtool = find("promtool")
    static let traefik = find("traefik")
    static let envoy = find("envoy", in: ["\(build)/python/bin"])
    static let python = find("python", in: ["\(build)/python/bin"])
    static let node = find("node")
    static let zsh = find("zsh")
    static let fish = find("fish")
    static let softHSM = library("softhsm/libsofthsm2.so")
    static let p11KitClient = library("pkcs11/p11-kit-client.so")
    static let pkcs11Spy = library("pkcs11-spy.so")

    /// ``RequiredProgramsTests`` checks these, so list every program here.
    static let all: KeyValuePairs = [
        "nginx": nginx, "Caddy": caddy, "promtool": promtool, "Traefik": traefik, "Envoy": envoy, "Python": python,
        "Node": node, "HAProxy": haproxy, "zsh": zsh, "fish": fish, "SoftHSM": softHSM, "p11-kit": p11KitClient,
        "OpenSC": pkcs11Spy,
    ]

    static let examples = projectFolder.path + "/examples"

    private static let build = projectFolder.path + "/.build"

    private static func library(_ name: String) -> String? {
        ["/usr/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"].map { "\($0)/\(name)" }
            .first(where: FileManager.default.fileExists)
    }

    private static func find(_ name: String, in chosen: [String]? = nil) -> String? {
        let path = ProcessInfo.processInfo.environment["PATH"]?.split(separator: ":").map(String.init) ?? []
        return (chosen ?? path + ["/usr/sbin", "\(build)/\(name)/bin"]).map { "\($0)/\(name)" }.first(
            where: FileManager.default.isExecutableFile)
    }
}

extension Shell {
    /// Runs a server while `test` does, once it listens on `port`.
    func serve(_ command: String, on port: UInt16, test: () async throws -> Void) async throws {
        let job = try Job("export no_proxy=127.0.0.1\n\(command)", in: folder)
        try await eventually("\(command) listens") {
            guard job.isRunning else { throw TestFailure("\(command) ended: \(job.errors)") }
            return (try? RawSocket(port: port)) != nil
        }
        try await test()
        withExtendedLifetime(job) {}
    }
}
