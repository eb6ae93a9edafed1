package import HallmarkWire

/// What a proxy or a backend must do with a request, given its verdict and its guard's rule.
package struct Enforcement: Sendable {
    /// The true result, even if the guard only observes.
    package let result: Result<Verdict, Problem>
    /// Nil if the request is to be passed on.
    package let refusal: Problem?
    /// Whether this refusal is to be enforced. For a valid request, it is the guard's mode.
    package let mode: Guard.Mode

    package init(_ decision: Decision<Verdict>) {
        result = decision.result
        let isBan = decision.event.refusal?.code.isBan ?? false
        mode = isBan ? .enforce : decision.event.guardUse?.mode ?? .enforce
        refusal = mode == .enforce ? decision.event.refusal : nil
    }
}

extension Enforcement {
    /// Which of a guard's refusals are enforced.
    package struct Rule: Sendable, Equatable, Codable {
        package let mode: Guard.Mode
        /// The share of clients whose refusals are enforced.
        package let percent: Int
        /// Nil for every code.
        package let codes: [ErrorCode]?

        private enum CodingKeys: String, CodingKey {
            case mode
            case percent = "enforce_percent"
            case codes = "enforce_only"
        }

        package static let full = Rule(mode: .enforce)

        package init(mode: Guard.Mode, percent: Int = 100, codes: [ErrorCode]? = nil) {
            self.mode = mode
            self.percent = percent
            self.codes = codes
        }

        /// Whether it lets every refusal through, except bans.
        package var onlyObserves: Bool { mode == .observe || percent == 0 }

        var isPartial: Bool { mode == .enforce && self != .full }

        /// `bucket` is nil if the client has neither an instance nor an address.
        package func enforces(_ code: ErrorCode, inBucket bucket: Int?) -> Bool {
            if code.isBan { return true }
            guard mode == .enforce else { return false }
            guard codes?.contains(code) ?? true else { return false }
            guard let bucket else { return percent == 100 }
            return bucket < percent
        }

        /// Whether it enforces this code for any client.
        func mayEnforce(_ code: ErrorCode) -> Bool { enforces(code, inBucket: 0) }

        /// Whether it enforces any refusal that `other` lets through.
        package func enforcesMore(than other: Rule) -> Bool {
            if onlyObserves { return false }
            if other.onlyObserves || percent > other.percent { return true }
            guard let codes else { return other.codes != nil }
            return !codes.allSatisfy(other.mayEnforce)
        }
    }
}

extension ErrorCode {
    /// A ban is enforced under every rule.
    fileprivate var isBan: Bool { self == .revoked || self == .leakedKey }
}
