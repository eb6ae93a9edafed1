import CHallmarkOpenSSL
import Foundation
import HallmarkVerifier

/// Measures the verifier against the signature checks that it cannot avoid.
enum VerifierBenchmark {
    /// `folder` holds real cases. Returns whether the targets are met.
    static func run(folder: String?) throws -> Bool {
        let samples = try folder.map(Sample.all) ?? Sample.emulated(phones: 12)
        print("\(folder == nil ? "Emulated" : "Real") evidence, \(String(cString: OpenSSL_version(OPENSSL_VERSION)))")
        return try [
            measure("Assertion", samples.filter { $0.kind == .assertion }, curve: "P-256", passes: 10, target: 1.3),
            measure(
                "Attestation with receipt", samples.filter { $0.kind == .attestation }, curve: "P-384", passes: 1,
                target: 2.5),
        ].allSatisfy { $0 }
    }

    private static func measure(_ title: String, _ samples: [Sample], curve: String, passes: Int, target: Double) throws
        -> Bool
    {
        guard !samples.isEmpty else { throw BenchmarkError(description: "no cases for \(title)") }
        let result = try Comparison(
            rounds: 201, callsPerRound: samples.count * passes, floor: Floor(curve: curve).verify,
            subject: { try samples[$0 % samples.count].verify() })
        let median = result.ratio(atPercentile: 50)
        let figures = String(
            format: "%.2f (quartiles %.2f to %.2f; %.0f µs against %.0f µs)", median, result.ratio(atPercentile: 25),
            result.ratio(atPercentile: 75), result.subject, result.floor)
        print(
            "\(title) ÷ one \(curve) verification, \(samples.count) cases: \(figures). Target \(target): \(median <= target ? "met" : "MISSED")"
        )
        return median <= target
    }
}
