package import Foundation
package import HallmarkWire

extension Policy {
    private static let sectionFields = [
        "minimum_os_version", "minimum_app_version", "vulnerable_classes", "thresholds", "outcomes", "config",
        "config_overrides", "require_certified_os",
    ]
    static let listLimit = 50_000

    /// Reads a policy's JSON5 text, without checking its fields.
    package static func document(in source: Data) throws -> JSONValue {
        try Limits.require(source.count, atMost: Limits.policy, for: "The policy")
        return try JSON.decodeFile(JSONValue.self, from: source, name: "The policy")
    }

    /// Any fault refuses the whole document.
    package convenience init(parsing source: Data) throws {
        let fields = try PolicyValue(json: Self.document(in: source), place: "")
            .fields(among: Self.sectionFields + AndroidRules.fields + ["guards", "leaked_keys", "apps"])
        var shared = Section()
        try shared.apply(fields, for: nil)
        var sharedByAndroid = shared
        sharedByAndroid.minimumAppVersion = nil
        sharedByAndroid.sdk.overrides = []
        var guards: [String: GuardPolicy] = [:]
        for (name, value) in try fields["guards"]?.entries() ?? [] {
            guards[name] = try GuardPolicy(value)
        }
        let leakedKeys = try (fields["leaked_keys"]?.items(atMost: Self.listLimit) ?? []).map(Self.leakedKey)
        var apps: [String: Section] = [:]
        for (appID, value) in try fields["apps"]?.entries() ?? [] {
            let platform = Platform(appID: appID)
            let names = Self.sectionFields + (platform == .android ? AndroidRules.fields : [])
            var section = platform == .android ? sharedByAndroid : shared
            try section.apply(value.fields(among: names), for: platform)
            apps[appID] = section
        }
        self.init(
            shared: shared, sharedByAndroid: sharedByAndroid, apps: apps, guards: guards,
            leakedKeys: Dictionary(leakedKeys) { _, last in last })
    }

    private static func leakedKey(in item: PolicyValue) throws -> (hash: Data, reason: String) {
        let fields = try item.fields(among: ["sha256", "reason"])
        guard let hash = fields["sha256"] else { throw item.fault("needs a sha256.") }
        let bytes = try hash.sha256(of: "a SubjectPublicKeyInfo")
        return (bytes, try fields["reason"]?.text(atMost: 1024) ?? "no reason is given")
    }
}

extension Policy.Section {
    /// Changes only the rules that `fields` name. Classes and overrides are added to the existing ones.
    /// `platform` is that of the section's app, and nil for the shared rules.
    fileprivate mutating func apply(_ fields: [String: PolicyValue], for platform: Platform?) throws {
        if let value = fields["minimum_os_version"] { try setMinimumOSVersions(value, for: platform) }
        minimumAppVersion = try fields["minimum_app_version"]?.version() ?? minimumAppVersion
        requiresCertifiedOS = try fields["require_certified_os"]?.bool() ?? requiresCertifiedOS
        if let items = try fields["vulnerable_classes"]?.items(atMost: Policy.listLimit) {
            add(try items.map { try VulnerableClass($0, for: platform) })
        }
        try android.apply(fields)
        if let value = fields["thresholds"] { try thresholds.apply(value) }
        for (name, value) in try fields["outcomes"]?.entries() ?? [] {
            try Self.requireFinding(named: name, at: value)
            outcomes[name] = try value.choice(PolicyOutcome.self)
        }
        try sdk.apply(config: fields["config"], overrides: fields["config_overrides"])
    }

    private mutating func add(_ classes: [VulnerableClass]) {
        classesWithNoFix.append(ClassIndex(classes.filter(\.fixes.isEmpty)))
        classesWithFix.append(ClassIndex(classes.filter { !$0.fixes.isEmpty && $0.patch == nil }))
        classesWithPatch.append(ClassIndex(classes.filter { $0.patch != nil }))
    }

    private mutating func setMinimumOSVersions(_ value: PolicyValue, for platform: Platform?) throws {
        guard case .object = value.json else {
            minimumOSVersions = [platform == .android ? SystemName.android : SystemName.anyOfApple: try value.version()]
            return
        }
        for (name, minimum) in try value.entries() {
            let name = PolicyValue(json: .string(name), place: "A name in \(value.place)")
            minimumOSVersions[try SystemName.parse(name, for: platform)] = try minimum.version()
        }
    }

    private static func requireFinding(named name: String, at value: PolicyValue) throws {
        let names = Finding.Kind.fixedNames
        let signal = name.hasPrefix(Finding.signalPrefix) ? name.dropFirst(Finding.signalPrefix.count) : ""
        if names.contains(name) || signal == "*" { return }
        if !signal.isEmpty, signal.unicodeScalars.allSatisfy(AssertionText.isAllowedInSignal) { return }
        let advice =
            ["leaked_key", "revoked"].contains(name)
            ? "It always denies." : Spelling.advice(for: name, among: names + ["\(Finding.signalPrefix)NAME"])
        throw value.fault("is not a finding. \(advice)")
    }
}

extension Policy.Thresholds {
    static let ofUsage = ["requests_per_hour", "networks_per_hour", "instances_per_account"]

    fileprivate mutating func apply(_ value: PolicyValue) throws {
        let limits = try value.fields(
            among: ["risk_metric", "assertions_per_hour", "counter_jump", "facts_age_days"] + Self.ofUsage)
        let range = 1...Int(Int32.max)
        riskMetric = try limits["risk_metric"]?.wholeNumber(in: range) ?? riskMetric
        assertionsPerHour = try limits["assertions_per_hour"]?.wholeNumber(in: range) ?? assertionsPerHour
        counterJump = try limits["counter_jump"]?.wholeNumber(in: range) ?? counterJump
        factsAgeDays = try limits["facts_age_days"]?.wholeNumber(in: 1...3650) ?? factsAgeDays
        requestsPerHour = try limits["requests_per_hour"]?.wholeNumber(in: range) ?? requestsPerHour
        networksPerHour =
            try limits["networks_per_hour"]?.wholeNumber(in: 1...Usage.networkLimit - 1) ?? networksPerHour
        instancesPerAccount =
            try limits["instances_per_account"]?.wholeNumber(in: 1...Account.countLimit - 1) ?? instancesPerAccount
    }
}
