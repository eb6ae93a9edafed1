import HallmarkWire

/// The apps and guards in the settings, which a policy may name.
///
/// A policy is checked against these when it is applied, and never when it is loaded. So a change of settings cannot
/// stop the service from starting.
package struct PolicyScope: Sendable {
    let appIDs: [String]
    let guards: [String: Guard]

    package init(appIDs: [String], guards: [String: Guard]) {
        self.appIDs = appIDs
        self.guards = guards
    }
}

extension Policy {
    /// A misspelt guard would go on enforcing, and a misspelt app would go unprotected. A name that `earlier` has too
    /// is a leftover from older settings, and is allowed.
    package func requireKnownNames(in scope: PolicyScope, orIn earlier: Policy = Policy()) throws {
        let addedGuards = guardNames.subtracting(earlier.guardNames)
        let addedApps = Set(apps.keys).subtracting(earlier.apps.keys)
        try Self.require(addedGuards, among: Array(scope.guards.keys), in: "guards", noun: "a guard")
        try Self.require(addedApps, among: scope.appIDs, in: "apps", noun: "an app")
    }

    /// Names the parts of the policy that have no effect under these settings, if there are any.
    package func warning(in scope: PolicyScope) -> String? {
        let warnings = [leftoverWarning(in: scope), missingModeWarning(in: scope), playIntegrityWarning(in: scope)]
            .compactMap { $0 }
        return warnings.isEmpty ? nil : warnings.joined(separator: " ")
    }

    private func missingModeWarning(in scope: PolicyScope) -> String? {
        let names = guards.filter { name, named in
            let hasDegrees = named.percent < 100 || named.codes != nil
            return hasDegrees && named.mode == nil && scope.guards[name]?.defaultMode == .observe
        }.keys
        guard let name = names.min() else { return nil }
        return "The guard \(name.quoted) still only observes, by its default_mode. "
            + "To enforce by degrees, add mode: \"enforce\"."
    }

    /// An operator who has given both findings an outcome has chosen, and is not warned.
    private func playIntegrityWarning(in scope: PolicyScope) -> String? {
        let app = scope.appIDs.filter { Platform(appID: $0) == .android }.first { appID in
            let outcomes = section(for: appID).outcomes
            return Finding.Kind.playVerdicts.contains { outcomes[$0.rawValue] == .deny }
                && Finding.Kind.playFailures.contains { outcomes[$0.rawValue] == nil }
        }
        guard let app else { return nil }
        return "The policy denies a Play Integrity verdict for \(app.quoted), and a phone can avoid that by sending no "
            + "valid token. Set play_missing and play_invalid to deny, or to flag if you accept that."
    }

    private func leftoverWarning(in scope: PolicyScope) -> String? {
        let leftoverGuards = guardNames.subtracting(scope.guards.keys).map { "the guard \($0.quoted)" }
        let leftoverApps = Set(apps.keys).subtracting(scope.appIDs).map { "the app \($0.quoted)" }
        let leftovers = leftoverGuards.sorted() + leftoverApps.sorted()
        guard !leftovers.isEmpty else { return nil }
        return "The policy names \(leftovers.joined(separator: ", ")), which the settings do not have. "
            + "That has no effect, so remove it from the policy or restore it in the settings."
    }

    private var guardNames: Set<String> { Set(guards.keys) }

    /// Explains the lock-out, if the policy tells SDKs to send no evidence to a guard that demands some.
    package func lockOut(in scope: PolicyScope) -> String? {
        let appsTurnedOff = scope.appIDs.filter { section(for: $0).sdk.turnsSomeOff }
        let enforcing = scope.guards.filter { name, rule in
            enforcement(of: name, rule).mayEnforce(rule.codeForNoEvidence)
                && appsTurnedOff.contains { rule.apps?.contains($0) ?? true }
        }
        guard !enforcing.isEmpty else { return nil }
        return "The policy turns the SDK off, or sets rollout_percent below 100, for "
            + "\(appsTurnedOff.joined(separator: ", ")), while these guards "
            + "would refuse requests with no evidence: \(enforcing.keys.sorted().joined(separator: ", ")). "
            + "Set their mode to observe, or force it."
    }

    private static func require(_ named: some Sequence<String>, among known: [String], in field: String, noun: String)
        throws
    {
        guard let unknown = named.filter({ !known.contains($0) }).min() else { return }
        let advice = Spelling.advice(for: unknown, among: known.sorted())
        throw Problem(.malformed, "\(field): \(unknown.quoted) is not \(noun) in the settings. \(advice)")
    }
}
