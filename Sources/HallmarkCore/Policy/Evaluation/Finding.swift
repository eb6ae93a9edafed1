package import HallmarkWire

/// What policy does about a finding, from mildest to strictest.
package enum PolicyOutcome: String, Sendable, Codable, CaseIterable, Comparable {
    case ignore, flag, deny

    package static func < (left: Self, right: Self) -> Bool { left != right && (left == .ignore || right == .deny) }
}

/// Something that policy has noticed about an instance.
package struct Finding: Sendable, Equatable, Codable {
    /// The first finding that denies explains the refusal, so those that no update can fix come first.
    enum Kind: String, CaseIterable {
        case insecureBoot = "insecure_boot"
        case noStrongBox = "no_strongbox"
        case noRemoteProvisioning = "no_remote_provisioning"
        case vulnerableClass = "vulnerable_class"
        case modelChanged = "model_changed"
        case updateRequired = "update_required"
        case staleFacts = "stale_facts"
        case osDowngrade = "os_downgrade"
        case osMismatch = "os_mismatch"
        case riskMetric = "risk_metric"
        case receiptInvalid = "receipt_invalid"
        case assertionRate = "assertion_rate"
        case counterJump = "counter_jump"
        case requestRate = "request_rate"
        case manyNetworks = "many_networks"
        case manyInstances = "many_instances"
        case playDevice = "play_device"
        case playApp = "play_app"
        case playLicense = "play_license"
        case playProtect = "play_protect"
        case playMissing = "play_missing"
        case playInvalid = "play_invalid"
        case signal

        /// A signal's finding is named after the signal, so it is not among these.
        static let fixedNames: [String] = Kind.allCases.filter { $0 != .signal }.map(\.rawValue)
        static let ofUsage: [Kind] = [.requestRate, .manyNetworks, .manyInstances]
        /// These come from what a phone has done, and not from what it is or says.
        static let ofBehaviour = ofUsage + [.riskMetric, .assertionRate, .counterJump]
        static let playVerdicts: [Kind] = [.playDevice, .playApp, .playLicense, .playProtect]
        /// A phone with one of these has none of the verdicts.
        static let playFailures: [Kind] = [.playMissing, .playInvalid]
        static let ofAndroid =
            [.insecureBoot, .noStrongBox, .noRemoteProvisioning, .staleFacts] + playVerdicts + playFailures

        var defaultOutcome: PolicyOutcome {
            switch self {
            case .insecureBoot, .noStrongBox, .noRemoteProvisioning: .deny
            case .vulnerableClass, .modelChanged, .updateRequired: .deny
            default: .flag
            }
        }

        var code: ErrorCode {
            switch self {
            // An Android app answers this code with fresh facts.
            case .updateRequired, .staleFacts: .updateRequired
            case .insecureBoot, .noStrongBox, .noRemoteProvisioning: .deviceBlocked
            case .vulnerableClass, .modelChanged, .osDowngrade, .osMismatch: .deviceBlocked
            case .riskMetric, .receiptInvalid, .assertionRate, .counterJump, .signal: .riskDenied
            case .requestRate, .manyNetworks, .manyInstances: .riskDenied
            case .playDevice, .playApp, .playLicense, .playProtect, .playMissing, .playInvalid: .riskDenied
            }
        }
    }

    static let signalPrefix = "signal:"

    /// The name that appears in flags.
    package let name: String
    package let outcome: PolicyOutcome
    /// The error code if it denies.
    package let code: ErrorCode
    /// The policy rule behind it, such as a class's ID.
    package let rule: String
    /// An explanation for the operator.
    package let detail: String

    private enum CodingKeys: String, CodingKey { case name, outcome, code, rule, detail }
}

/// A policy's findings about one instance.
package struct PolicyResult: Sendable, Equatable {
    package let findings: [Finding]
    /// A refusal that takes precedence over the findings, such as a used quota.
    var refusal: Problem?

    package var denial: Finding? { findings.first { $0.outcome == .deny } }

    package var flags: [String] { Set(findings.filter { $0.outcome == .flag }.map(\.name)).sorted() }

    /// Returns the flags, unless a finding denies.
    package func requireAllowed() throws -> [String] {
        if let refusal { throw refusal }
        guard let denial else { return flags }
        // An honest user needs to know what to update. Revealing a threshold would only help a bot to stay under it.
        let cause = denial.code == .riskDenied ? "" : " \(denial.detail)"
        throw Problem(denial.code, "Policy denies this phone, for the finding \(denial.name).\(cause)")
    }
}
