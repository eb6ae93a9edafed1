import HallmarkWire

/// The steps by which the console takes a guard from observing to enforcing everything.
extension Enforcement.Rule {
    /// Stored statistics count refusals by these percentages.
    private static let steps = [1, 10, 50, 100]

    /// The percentage rises first, and the last step removes `enforce_only`. Nil if the rule enforces everything.
    package var nextStep: Self? {
        let current = onlyObserves ? 0 : percent
        if let next = Self.steps.first(where: { $0 > current }) {
            return Self(mode: .enforce, percent: next, codes: codes)
        }
        return codes == nil ? nil : .full
    }

    /// The percentage of the first step that picks a client in this bucket.
    static func firstStep(picking bucket: Int?) -> Int {
        guard let bucket else { return 100 }
        return steps.first { bucket < $0 } ?? 100
    }
}
