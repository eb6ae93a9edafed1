import HallmarkWire

/// Counts a preview's instances by one of their facts, or by their findings.
struct PreviewGroups {
    /// What a policy would do to one instance.
    struct Effect {
        let platform: Platform
        let outcome: PolicyOutcome
        let isNewlyDenied: Bool
    }

    private struct Key: Hashable {
        let platform: Platform
        let name: String
        var rule: String?
        var isCertified: Bool?
    }

    /// Instances name their own models and versions, so without a limit each instance could make a group.
    private static let limit = 2000

    private var groups: [Key: Preview.Group] = [:]

    var names: [String] { groups.values.map(\.name) }

    /// The groups with the most newly denied instances come first.
    var affected: [Preview.Group] {
        func label(_ group: Preview.Group) -> [String] {
            [group.name, group.rule ?? "", group.platform?.rawValue ?? "", group.isCertified == true ? "" : "reported"]
        }
        return groups.values.filter { $0.flagged + $0.denied > 0 }.sorted {
            let (left, right) = (($0.newlyDenied, $0.denied, $0.flagged), ($1.newlyDenied, $1.denied, $1.flagged))
            return left == right ? label($0).lexicographicallyPrecedes(label($1)) : left > right
        }
    }

    mutating func count(_ name: String, rule: String? = nil, isCertified: Bool? = nil, _ effect: Effect) {
        var key = Key(platform: effect.platform, name: name, rule: rule, isCertified: isCertified)
        if groups.count >= Self.limit, groups[key] == nil { key = Key(platform: effect.platform, name: "(others)") }
        var group =
            groups[key]
            ?? Preview.Group(name: key.name, rule: key.rule, platform: key.platform, isCertified: key.isCertified)
        group.devices += 1
        if effect.outcome == .flag { group.flagged += 1 }
        if effect.outcome == .deny { group.denied += 1 }
        if effect.isNewlyDenied { group.newlyDenied += 1 }
        groups[key] = group
    }
}
