import HallmarkWire

/// What a policy says about one guard.
struct GuardPolicy: Sendable {
    var mode: Guard.Mode?
    var percent = 100
    /// Sorted, so that equal sets compare equal. Nil for every code.
    var codes: [ErrorCode]?
    var quota: Quota?
    /// In seconds.
    var minimumAge: Int?
}

extension Policy {
    /// Nil if the guard has none.
    func limits(of name: String) -> GuardLimits? {
        guard let named = guards[name], named.quota != nil || named.minimumAge != nil else { return nil }
        return GuardLimits(guardName: name, quota: named.quota, minimumAge: named.minimumAge)
    }

    /// Combines this policy with the `default_mode` in the guard's settings.
    package func enforcement(of name: String, _ settings: Guard) -> Enforcement.Rule {
        let named = guards[name] ?? GuardPolicy()
        return Enforcement.Rule(mode: named.mode ?? settings.defaultMode, percent: named.percent, codes: named.codes)
    }
}
