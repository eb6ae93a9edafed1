import Foundation

/// Phones that a known flaw affects.
struct VulnerableClass: Sendable {
    var id: String
    /// Each is a model, or a model's prefix followed by `*`.
    var models: [String]
    /// Each is a ``SystemName``. Empty means each of Apple's systems.
    var systems: [String] = []
    var introducedIn = Version.zero
    /// At most one for each major version, in order. Empty if there is no fix.
    var fixes: [Version] = []
    /// Set if a patch level fixes it. `fixes` then holds that level, in place of OS versions.
    var patch: PatchLevel?
    /// Before this time the class only flags.
    var graceUntil = Date.distantPast

    /// A major version with no fix of its own is affected, unless it is newer than the last fix.
    var affectedSpans: [VersionSpan] {
        guard !fixes.isEmpty else { return [VersionSpan(from: introducedIn)] }
        return zip([Version.zero] + fixes.map(\.nextMajor), fixes)
            .map { VersionSpan(from: max($0, introducedIn), below: $1) }.filter { $0.contains($0.from) }
    }

    /// When two classes affect a version, the one whose grace ends first decides. On a tie, the one with the later fix
    /// decides, so that the user has to update only once.
    func outranks(_ other: VulnerableClass, at version: Version) -> Bool {
        (graceUntil, other.nearestFix(above: version) ?? .zero) < (
            other.graceUntil, nearestFix(above: version) ?? .zero
        )
    }

    func nearestFix(above version: Version) -> Version? { fixes.first { $0 > version } }
}
