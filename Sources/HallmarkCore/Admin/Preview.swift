import Foundation
package import HallmarkWire

/// What a policy would do to today's instances, compared with the policy in force.
package struct Preview: Sendable, Codable {
    package struct Counts: Sendable, Codable, Equatable {
        package var allowed = 0
        package var flagged = 0
        package var denied = 0

        private enum CodingKeys: String, CodingKey { case allowed, flagged, denied }
    }

    /// The instances of one platform that share a finding, a model or a version.
    package struct Group: Sendable, Codable, Equatable {
        package let name: String
        /// For a finding, the policy rule behind it.
        package var rule: String?
        /// The previous release sends none.
        package var platform: Platform?
        /// For a model or a version: whether it is certified, and not only the app's word.
        package var isCertified: Bool?
        package var devices = 0
        package var flagged = 0
        package var denied = 0
        /// The denied instances that are allowed today.
        package var newlyDenied = 0

        private enum CodingKeys: String, CodingKey {
            case name, rule, platform, devices, flagged, denied
            case isCertified = "certified"
            case newlyDenied = "newly_denied"
        }
    }

    package struct PlatformTotals: Sendable, Codable, Equatable {
        package let platform: Platform
        package var devices = 0
        package var current = Counts()
        package var proposed = Counts()
        package var newlyDenied = 0

        private enum CodingKeys: String, CodingKey {
            case platform, devices, current, proposed
            case newlyDenied = "newly_denied"
        }
    }

    package let policyVersion: Int
    package let activeDays: Int
    /// How many instances were evaluated. Those that an admin or Google revoked are left out, as no policy affects
    /// them.
    package var devices = 0
    /// The share of all instances that was read. Under 1, every count is of a random sample.
    package var sampled = 1.0
    /// The instances that use only a backend's own protocol. Rules about models and versions do not apply to them.
    package var unreported = 0
    package var current = Counts()
    package var proposed = Counts()
    package var newlyDenied = 0
    /// The newly denied instances that are told to update. An old model may have no such update.
    package var toldToUpdate = 0
    package var newlyAllowed = 0
    /// The instances that are allowed now, but denied once every grace date has passed.
    package var deniedAfterGrace = 0
    /// Key hashes of a few of the newly denied.
    package var examples: [String] = []
    /// Only the platforms that have instances. The previous release sends neither this nor `byPatchLevel`.
    package var byPlatform: [PlatformTotals]?
    package var byFinding: [Group] = []
    package var byModel: [Group] = []
    package var byOS: [Group] = []
    package var byPatchLevel: [Group]?
    package var byAppVersion: [Group] = []
    /// Some of the new model patterns that match no instance. They may be misspelt.
    package var idlePatterns: [String] = []
    /// `enforce` for each guard that would enforce more than it does, and `observe` for each that would stop enforcing.
    package var modeChanges: [String: String] = [:]
    /// The new rule of each guard that would enforce by another percentage or other codes. Nil if there is none.
    package var degreeChanges: [String: Enforcement.Rule]?
    /// Whether it newly denies over half of the instances, or of one platform's, and at least 20. The command and the
    /// console then ask for force.
    package var deniesMost = false
    /// The previous release sends none.
    package var limits: LimitPreview?
    /// Why applying it would need force.
    package var lockOut: String?
    /// Names the guards and apps in the policy that the settings no longer have.
    package var warning: String?

    private enum CodingKeys: String, CodingKey {
        case devices, sampled, unreported, current, proposed, examples, warning, limits
        case policyVersion = "policy_version"
        case activeDays = "active_days"
        case newlyDenied = "newly_denied"
        case toldToUpdate = "told_to_update"
        case newlyAllowed = "newly_allowed"
        case deniedAfterGrace = "denied_after_grace"
        case byPlatform = "by_platform"
        case byPatchLevel = "by_patch_level"
        case byFinding = "by_finding"
        case byModel = "by_model"
        case byOS = "by_os"
        case byAppVersion = "by_app_version"
        case modeChanges = "mode_changes"
        case degreeChanges = "degree_changes"
        case idlePatterns = "idle_patterns"
        case deniesMost = "denies_most"
        case lockOut = "lock_out"
    }
}

extension Preview {
    mutating func noteChange(ofGuard name: String, from current: Enforcement.Rule, to proposed: Enforcement.Rule) {
        if proposed.onlyObserves {
            if !current.onlyObserves { modeChanges[name] = Guard.Mode.observe.rawValue }
            return
        }
        guard proposed != current else { return }
        if proposed.enforcesMore(than: current) { modeChanges[name] = Guard.Mode.enforce.rawValue }
        guard current.isPartial || proposed.isPartial else { return }
        var changes = degreeChanges ?? [:]
        changes[name] = proposed
        degreeChanges = changes
    }
}
