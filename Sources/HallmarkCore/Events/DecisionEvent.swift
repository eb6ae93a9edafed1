import Foundation
import HallmarkCrypto
package import HallmarkWire

/// The record of one request that the service allowed or refused.
package struct DecisionEvent: Sendable {
    package let operation: Operation
    /// Nil if the request passed.
    package let refusal: Problem?
    /// Nil unless the request named a guard that the settings have.
    package let guardUse: GuardUse?
    package let source: RequestSource
    /// Set if a guard found no evidence and the SDK said why.
    package let noEvidenceReason: NoEvidenceReason?
    /// The instance that the request named, whether or not it was authenticated. Events never hold an instance's ID.
    package var keyHash: String?
    /// A note for the operator that the caller does not see, such as what failed inside the service.
    package var remark: String?
    package var isNewKey = false
    /// Nil if a guard found no evidence, or none that it could read.
    package var platform: Platform?

    /// `sender` is the instance that the request was shown to come from.
    init(
        _ operation: Operation, refusal: Problem?, guardUse: GuardUse?, source: RequestSource, sender: InstanceID? = nil
    ) {
        self.operation = operation
        platform = operation.platform
        self.refusal = refusal
        var use = guardUse
        if let refusal { use?.note(refusal, from: sender, at: source) }
        self.guardUse = use
        self.source = source
        let lacksEvidence = guardUse != nil && refusal?.code.verdict == "missing"
        noEvidenceReason = lacksEvidence ? source.noEvidenceHeader.map(NoEvidenceReason.init(header:)) : nil
    }

    /// The error code, or the operation's word for success.
    package var outcome: String { refusal?.code.rawValue ?? operation.success }

    var isGrant: Bool { refusal == nil && operation.success == Operation.granted }
}

extension DecisionEvent {
    /// What a request asked for. Operators' dashboards depend on these names.
    package struct Operation: Sendable, Equatable {
        package let name: String
        let success: String
        /// Names the route in an instance's latest refusal.
        let place: String
        /// Nil if the route serves every platform.
        let platform: Platform?

        static let granted = "granted"

        package static func grant(_ name: String, on platform: Platform? = nil) -> Operation {
            Operation(name: name, success: granted, place: name, platform: platform)
        }

        package static func check(_ name: String, place: String? = nil, on platform: Platform? = nil) -> Operation {
            Operation(name: name, success: ActivityCount.admitted, place: place ?? name, platform: platform)
        }
    }

    package struct GuardUse: Sendable {
        package let name: String
        let rule: Enforcement.Rule
        /// The guard's mode, or `observe` if `enforce_percent` or `enforce_only` lets the refusal through.
        package private(set) var mode: Guard.Mode
        /// The bucket of a refused client. A valid request has none, so that it costs no hash.
        private(set) var bucket: Int?

        init(name: String, rule: Enforcement.Rule) {
            self.name = name
            self.rule = rule
            mode = rule.mode
        }

        fileprivate mutating func note(_ refusal: Problem, from sender: InstanceID?, at source: RequestSource) {
            if let sender {
                bucket = SenderBucket.of(sender.bytes)
            } else if let subscriber = source.subscriber {
                bucket = SenderBucket.of(subscriber)
            }
            if !rule.enforces(refusal.code, inBucket: bucket) { mode = .observe }
        }
    }

    /// The SDK's reason for sending no evidence. Anyone can send the header, so unknown values all count as `other`.
    package enum NoEvidenceReason: String, Sendable {
        case unsupported, rollout, disabled, denied, failed, other

        init(header: String) { self = NoEvidenceReason(rawValue: header) ?? .other }
    }
}

/// What the HTTP layer knows about a request. It goes into the request's event, and never changes a verdict.
package struct RequestSource: Sendable {
    package var id: String?
    package var address: String?
    /// The bytes of the address by which `enforce_percent` picks a client that is not authenticated. They also give its
    /// network.
    package var subscriber: ArraySlice<UInt8>?
    /// The method and the path of the request that a guard is asked about.
    package var method: String?
    package var path: String?
    package var trace: TraceParent?
    /// The value of `Hallmark-Unavailable`.
    package var noEvidenceHeader: String?

    package init() {}
}
