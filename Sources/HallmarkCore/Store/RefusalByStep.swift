import HallmarkWire

/// A guard's refusal as the statistics store it, so that the console can tell which steps of a rollout would enforce it.
package struct RefusalByStep: Sendable {
    /// The percentage of the first step that picks the client.
    let percent: Int
    let code: ErrorCode
    /// The SDK's reason for sending no evidence.
    let reason: String?

    /// Nil unless a guard refused the request.
    package init?(_ decision: DecisionEvent) {
        guard let use = decision.guardUse, let refusal = decision.refusal else { return nil }
        percent = Enforcement.Rule.firstStep(picking: use.bucket)
        code = refusal.code
        reason = decision.noEvidenceReason?.rawValue
    }

    init?(outcome: String) {
        let words = outcome.split(separator: " ").map(String.init)
        guard words.count >= 2, let percent = Int(words[0]), (1...100).contains(percent) else { return nil }
        self.percent = percent
        code = ErrorCode(rawValue: words[1])
        reason = words.dropFirst(2).first
    }

    /// The stored form, such as `10 token_missing unsupported`.
    package var outcome: String { [String(percent), code.rawValue, reason].compactMap { $0 }.joined(separator: " ") }

    /// This is exact if the rule's percentage is that of a step.
    func isEnforced(by rule: Enforcement.Rule) -> Bool { rule.enforces(code, inBucket: percent - 1) }
}
