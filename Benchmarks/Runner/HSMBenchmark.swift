import Foundation
import HallmarkTestSupport
import HallmarkWire

/// Measures renewals that are signed in SoftHSM, and token checks while a slow HSM is saturated.
struct HSMBenchmark {
    private static let softHSM = "/usr/lib/softhsm/libsofthsm2.so"

    private let folder: TemporaryFolder
    private let variables: [String: String]
    private let fleet = Fleet(size: 1500)

    init() throws {
        try Cores.pin(to: Cores.load)
        folder = try TemporaryFolder()
        variables = ["SOFTHSM2_CONF": folder["conf"], "HALLMARK_PKCS11_PIN": "1234", "SLOW_HSM_MODULE": Self.softHSM]
        let script = """
            cd "$0"; mkdir tokens; echo "directories.tokendir = $PWD/tokens" > conf
            softhsm2-util --init-token --free --label bench --pin 1234 --so-pin 1234
            pkcs11-tool --module \(Self.softHSM) --token-label bench --login --pin 1234 --keypairgen --key-type EC:prime256v1 --label key
            clang -shared -fPIC -o slow.so "$1/Benchmarks/slow_hsm.c"
            """
        let setUp = try Program(
            ["bash", "-ec", script, folder.path, projectFolder.path], variables: variables, log: folder["log"])
        guard try setUp.wait() == 0 else { throw BenchmarkError(description: try folder.read("log").text) }
    }

    func run() throws {
        let plain = try LoadedService(fleet, instances: 100_000)
        let fast = try service(signingIn: Self.softHSM)
        _ = try Figure(
            "A renewal's CPU with SoftHSM ÷ with a key in the database", rounds: 11,
            floor: { try renewalCPU(on: plain) }, subject: { try renewalCPU(on: fast) }
        ).announced()

        // Both services renew at the slow HSM's highest rate, so only the waiting for the HSM differs.
        let slow = try service(signingIn: folder["slow.so"])
        let rate = try slow.load(of: .renewal, count: 1000).send().perSecond
        say(String(format: "An HSM that takes 20 ms for each signature allows %.0f renewals a second.", rate))
        _ = try Figure(
            "A token check's p99 while that HSM is saturated ÷ with a key in the database", rounds: 7,
            floor: { try checkLatency(on: plain, renewingAt: rate) },
            subject: { try checkLatency(on: slow, renewingAt: rate * 1.1) }
        ).announced()
    }

    private func service(signingIn module: String) throws -> LoadedService {
        let signing = ["HALLMARK_SIGNING": "{ module: '\(module)', token: 'bench', key: 'key' }"]
        return try LoadedService(fleet, instances: 100_000, variables: variables.merging(signing) { $1 })
    }

    private func renewalCPU(on service: LoadedService) throws -> Double {
        let load = try service.load(of: .renewal, count: 1500)
        let before = try Cores.cpuMicroseconds(of: service.process.id)
        try load.send()
        return try (Cores.cpuMicroseconds(of: service.process.id) - before) / Double(load.requests.count)
    }

    private func checkLatency(on service: LoadedService, renewingAt rate: Double) throws -> Double {
        let checks = try service.load(of: .tokenCheck, count: 200)
        let repeated = Load(port: checks.port, requests: Array(repeatElement(checks.requests, count: 10).joined()))
        let renewals = try service.load(of: .renewal, count: Int(rate * 2.5))
        let failure = Locked<(any Error)?>(nil)
        let renewing = DispatchGroup()
        DispatchQueue.global().async(group: renewing) {
            do { try renewals.send(connections: 64, rate: rate) } catch { failure.withLock { $0 = error } }
        }
        let timing = try repeated.send(connections: 8, rate: 1000)
        renewing.wait()
        if let error = failure.withLock({ $0 }) { throw error }
        return timing.latencies.percentile(99) * 1000
    }
}
