import Foundation
import HallmarkWire

/// What all replicas have seen over one range of time. Each list of counts has one count for each step.
package struct Overview: Sendable, Encodable {
    struct Refusal: Sendable, Encodable {
        let code: ErrorCode
        let action: Action
        let count: Int

        private enum CodingKeys: String, CodingKey { case code, action, count }
    }

    struct ReasonCount: Sendable, Encodable {
        let name: String
        let count: Int

        private enum CodingKeys: String, CodingKey { case name, count }
    }

    struct PlatformVerdicts: Sendable, Encodable {
        let platform: StatisticsPlatform
        let valid: Int
        let invalid: Int
        let missing: Int

        private enum CodingKeys: String, CodingKey { case platform, valid, invalid, missing }
    }

    struct GuardFigures: Sendable, Encodable {
        let name: String
        let level: String
        let mode: String
        let percent: Int
        let codes: [ErrorCode]?
        /// Nil if the guard enforces everything.
        let nextStep: NextStep?
        let valid: [Int]
        let invalid: [Int]
        let missing: [Int]
        /// Only the platforms that made requests.
        let byPlatform: [PlatformVerdicts]
        let refusals: [Refusal]
        let noEvidenceReasons: [ReasonCount]

        private enum CodingKeys: String, CodingKey {
            case name, level, mode, valid, invalid, missing, refusals
            case byPlatform = "by_platform"
            case percent = "enforce_percent"
            case codes = "enforce_only"
            case nextStep = "next_step"
            case noEvidenceReasons = "no_evidence"
        }
    }

    struct Enrolments: Sendable, Encodable {
        let counts: [Int]
        let apple: [Int]
        let android: [Int]
        /// Apple asks that all of an app's instances together attest less often than this.
        let advisedPerSecond = 100

        private enum CodingKeys: String, CodingKey {
            case counts, apple, android
            case advisedPerSecond = "advised_per_second"
        }
    }

    struct Failures: Sendable, Encodable {
        let name: String
        let events: Int
        let failed: Int

        private enum CodingKeys: String, CodingKey { case name, events, failed }
    }

    struct Devices: Sendable, Encodable {
        let supported: [Int]
        let unsupported: [Int]
        let byStage: [Failures]
        let byOS: [Failures]
        let byAppVersion: [Failures]

        private enum CodingKeys: String, CodingKey {
            case supported, unsupported
            case byStage = "by_stage"
            case byOS = "by_os"
            case byAppVersion = "by_app_version"
        }
    }

    struct Risk: Sendable, Encodable {
        struct Bar: Sendable, Encodable {
            let keys: Int
            let instances: Int

            private enum CodingKeys: String, CodingKey { case keys, instances }
        }

        let threshold: Int
        let instances: Int
        /// The share of all instances that was read.
        let sampled: Double
        let spread: [Bar]

        private enum CodingKeys: String, CodingKey { case threshold, instances, sampled, spread }
    }

    let range: StatisticsRange
    /// Nil if the figures are of every platform.
    let platform: StatisticsPlatform?
    let start: Date
    let step: Int64
    let time: Date
    let emulated: Bool
    let apps: [String]
    let policyVersion: Int
    let guards: [GuardFigures]
    let enrolments: Enrolments
    let refusals: [Refusal]
    let devices: Devices
    let risk: Risk

    private enum CodingKeys: String, CodingKey {
        case range, platform, start, step, time, emulated, apps, guards, enrolments, refusals, devices, risk
        case policyVersion = "policy_version"
    }
}
