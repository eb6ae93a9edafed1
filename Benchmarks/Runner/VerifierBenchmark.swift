import CHallmarkOpenSSL
import Foundation
import HallmarkTestSupport
import HallmarkVerifier

/// Measures the verifier, and a peer, against the signature checks that it cannot avoid.
enum VerifierBenchmark {
    private static let python = projectFolder.path + "/.build/pyattest/bin/python"

    /// `folder` holds real cases.
    static func run(folder: String?) throws -> [Figure] {
        let samples = try folder.map(Sample.all) ?? Sample.emulated(phones: 12)
        say("\(folder == nil ? "Emulated" : "Real") evidence, \(String(cString: OpenSSL_version(OPENSSL_VERSION)))")
        let (assertions, attestations) = (
            samples.filter { $0.kind == .assertion }, samples.filter { $0.kind == .attestation }
        )
        guard !assertions.isEmpty, !attestations.isEmpty else {
            throw BenchmarkError(description: "the folder needs both kinds of case")
        }
        let (p256, p384) = try (Floor(curve: "P-256"), Floor(curve: "P-384"))
        func measure(
            _ title: String, _ target: (Double, Double), _ floor: Floor, calls: Int, _ work: (Int) throws -> Void
        ) throws -> Figure {
            try Figure(
                title, rounds: 201, target: target,
                floor: { try microseconds(each: calls) { _ in try floor.verify() } },
                subject: { try microseconds(each: calls, work) }
            ).announced()
        }
        let figures = try [
            measure("Assertion ÷ one P-256 verification", (1.2, 1.1), p256, calls: assertions.count * 10) {
                try assertions[$0 % assertions.count].verify()
            },
            measure("Attestation ÷ one P-384 verification", (1.4, 1.15), p384, calls: attestations.count) {
                try attestations[$0].verifyWithoutReceipt()
            },
            measure("With its receipt ÷ the same", (1.65, 1.5), p384, calls: attestations.count) {
                try attestations[$0].verify()
            },
        ]
        guard let folder, FileManager.default.isExecutableFile(atPath: python) else {
            say("Skipped: pyattest, which needs real captures.")
            return figures
        }
        let peer = try Program([python, projectFolder.path + "/Benchmarks/peer.py", folder])
        for (kind, floor, passes, total) in [
            ("assertion", p256, 10, assertions.count), ("attestation", p384, 1, attestations.count),
        ] {
            var cases = 0
            var figure = try Figure(
                "pyattest's \(kind) ÷ the same floor", rounds: 21,
                floor: { try microseconds(each: total * passes) { _ in try floor.verify() } },
                subject: {
                    try microseconds(each: 1) { _ in
                        try peer.write("\(kind) \(passes)")
                        cases = try Int(peer.readLine()) ?? 0
                    } / Double(cases * passes)
                })
            figure.remark += " It accepts \(cases) of the \(total) cases."
            _ = figure.announced()
        }
        return figures
    }
}
