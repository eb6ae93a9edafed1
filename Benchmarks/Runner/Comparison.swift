/// A subject's cost against its floor's. Machines drift, so the two alternate and each round gives a ratio.
struct Comparison {
    /// Medians, in microseconds.
    let subject: Double
    let floor: Double
    private let ratios: [Double]

    /// `subject` is given a rising number, by which it can take its inputs in turn.
    init(rounds: Int, callsPerRound: Int, floor: () throws -> Void, subject: (Int) throws -> Void) throws {
        func microseconds(_ work: (Int) throws -> Void) rethrows -> Double {
            let elapsed = try ContinuousClock().measure { for call in 0..<callsPerRound { try work(call) } }
            return elapsed / .microseconds(1) / Double(callsPerRound)
        }
        // The first round only warms up.
        let samples = try (0...rounds).map { _ in
            (floor: try microseconds { _ in try floor() }, subject: try microseconds(subject))
        }
        .dropFirst()
        self.subject = samples.map(\.subject).sorted()[rounds / 2]
        self.floor = samples.map(\.floor).sorted()[rounds / 2]
        ratios = samples.map { $0.subject / $0.floor }.sorted()
    }

    func ratio(atPercentile percentile: Int) -> Double { ratios[(ratios.count - 1) * percentile / 100] }
}
