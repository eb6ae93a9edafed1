import Foundation
import HallmarkWire

/// One request, and what its sender learnt.
package struct Exchange: Sendable {
    enum Kind: String, Sendable {
        case register, renew, token, assertion, proof, ownAssertion, revoke
        /// Asks whether the instance is there, once the faults are over.
        case lookUp
    }

    enum Outcome: Sendable, Equatable {
        case admitted
        case refused(code: String, action: String)
        /// No reply, or a 503: it may have happened or not.
        case unknown

        var name: String {
            switch self {
            case .admitted: "admitted"
            case .refused(let code, _): code
            case .unknown: "unanswered"
            }
        }
    }

    /// The values in the request that may be admitted only once.
    struct SingleUse: Sendable {
        var counter: UInt32?
        var challenge: String?
        var proof: String?
        /// The `jti` of an Android assertion.
        var assertionID: String?
    }

    let kind: Kind
    let instance: String
    let singleUse: SingleUse
    /// It is set only on requests that the phone signed.
    var isAndroid = false
    /// Ticks of one clock that all senders share, so that "before" is certain.
    var span = 0...0
    var outcome = Outcome.unknown
    /// The position of the replica that it was sent to.
    var replica = 0
    /// The instance's status, if this is a look-up.
    var status: String?

    var code: String? { if case .refused(let code, _) = outcome { code } else { nil } }
}

/// Checks that nothing was admitted twice or lost. It sees only requests and replies.
enum Checker {
    /// Each breach starts with the name of its rule. After lost commits, the only promise is that no request with a
    /// challenge or a proof is admitted twice.
    static func breaches(in history: [Exchange], afterLostCommits: Bool = false) -> [String] {
        Dictionary(grouping: history, by: \.instance).flatMap { instance, exchanges in
            let platform = exchanges.contains(where: \.isAndroid) ? "Android" : "Apple"
            let broken =
                afterLostCommits
                ? twice(in: exchanges.filter { $0.kind != .ownAssertion }) : twice(in: exchanges) + lost(in: exchanges)
            return broken.map { "\($0), for \(instance) on \(platform)" }
        }.sorted()
    }

    /// A replica that refuses everything breaks no other rule, so each must have admitted half of an even share.
    static func idleReplicas(in history: [Exchange], among count: Int) -> [String] {
        let admitted = history.filter { $0.outcome == .admitted }
        let idle = (0..<count).filter { replica in
            admitted.count { $0.replica == replica } * count * 2 <= admitted.count
        }
        return idle.map { "too few admitted, by replica \($0)" }
    }

    private static func twice(in exchanges: [Exchange]) -> [String] {
        let admitted = exchanges.filter { $0.outcome == .admitted }.map(\.singleUse)
        let spent = [
            "counter admitted twice": admitted.compactMap { $0.counter.map(String.init) },
            "challenge spent twice": admitted.compactMap(\.challenge),
            "proof admitted twice": admitted.compactMap(\.proof),
            "assertion admitted twice": admitted.compactMap(\.assertionID),
        ]
        return spent.filter { Set($0.value).count < $0.value.count }.map(\.key)
    }

    private static func lost(in exchanges: [Exchange]) -> [String] {
        func after(_ kind: Exchange.Kind) -> [Exchange] {
            let acknowledged = exchanges.filter { $0.kind == kind && $0.outcome == .admitted }.map(\.span.upperBound)
                .min()
            return exchanges.filter { $0.span.lowerBound > acknowledged ?? .max }
        }
        let rules = [
            "enrolment lost": after(.register).contains { ["unknown_instance", "not_found"].contains($0.code) },
            "revocation lost": after(.revoke).contains {
                $0.outcome == .admitted && ![.revoke, .token].contains($0.kind) && $0.status != "revoked"
            },
            "token passed after its revocation": after(.revoke).contains {
                $0.kind == .token && $0.outcome == .admitted
            },
            "told to reattest": exchanges.contains {
                if case .refused(_, "reattest") = $0.outcome { $0.kind != .ownAssertion } else { false }
            },
            // Otherwise the copies with the other form of a signature would test nothing.
            "valid signature refused": exchanges.contains { ["bad_signature", "proof_invalid"].contains($0.code) },
            "service failed": exchanges.contains { $0.code == "internal" },
            "never looked up": !exchanges.contains {
                $0.kind == .lookUp && ($0.status != nil || $0.code == "not_found")
            },
        ]
        return rules.filter(\.value).map(\.key)
    }
}
