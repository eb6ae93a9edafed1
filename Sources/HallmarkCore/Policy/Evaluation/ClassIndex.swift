import Foundation

/// Finds the class that a phone is in, in a time that does not grow with the list.
///
/// Where classes overlap, only the one that takes precedence is kept for those versions.
struct ClassIndex: Sendable {
    /// The versions from each of `starts` up to the next belong to the class at the same index in `owners`.
    private struct VersionRanges {
        let starts: [Version]
        var owners: [Int?]
    }

    private struct Key: Hashable {
        let system: String
        let pattern: String
    }

    private let classes: [VulnerableClass]
    private let rangesByKey: [Key: VersionRanges]
    private let systems: [String]
    /// The lengths of the patterns that end in `*`, without it.
    private let prefixLengths: [Int]

    init(_ classes: [VulnerableClass]) {
        var members: [Key: [Int]] = [:]
        for (index, item) in classes.enumerated() {
            for system in item.systems.isEmpty ? [SystemName.anyOfApple] : item.systems {
                for model in item.models {
                    members[Key(system: system, pattern: model.lowercased()), default: []].append(index)
                }
            }
        }
        self.classes = classes
        rangesByKey = members.mapValues { Self.ranges(of: $0, in: classes) }
        systems = Set(members.keys.map(\.system)).sorted()
        prefixLengths = Set(members.keys.filter { $0.pattern.hasSuffix("*") }.map { $0.pattern.utf8.count - 1 })
            .sorted()
    }

    /// The model patterns, in lower case.
    var patterns: Set<String> { Set(rangesByKey.keys.map(\.pattern)) }

    func match(model: String, system: String?, version: Version) -> VulnerableClass? {
        guard systems.contains(where: { Self.covers($0, system) }) else { return nil }
        let model = model.lowercased()
        var first: Int?
        func consider(_ pattern: String) {
            for candidate in systems where Self.covers(candidate, system) {
                guard let ranges = rangesByKey[Key(system: candidate, pattern: pattern)],
                    let owner = ranges.owners[Self.rangeIndex(of: version, in: ranges.starts)]
                else { continue }
                if first.map({ classes[owner].outranks(classes[$0], at: version) }) ?? true { first = owner }
            }
        }
        consider(model)
        for length in prefixLengths where length <= model.utf8.count {
            consider(String(decoding: model.utf8.prefix(length), as: UTF8.self) + "*")
        }
        return first.map { classes[$0] }
    }

    /// One of Apple's devices that names no OS is on each of Apple's systems, so that it cannot avoid a class by
    /// leaving the name out.
    private static func covers(_ named: String, _ system: String?) -> Bool {
        if named == SystemName.android || system == SystemName.android { return named == system }
        return system == nil || named == SystemName.anyOfApple || named == system
    }

    private static func ranges(of members: [Int], in classes: [VulnerableClass]) -> VersionRanges {
        let spans = members.flatMap { index in classes[index].affectedSpans.map { (owner: index, span: $0) } }
            .sorted {
                (classes[$0.owner].graceUntil, $1.span.below ?? .zero) < (
                    classes[$1.owner].graceUntil, $0.span.below ?? .zero
                )
            }
        let starts = Set([.zero] + spans.flatMap { [$0.span.from, $0.span.below ?? .zero] }).sorted()
        var ranges = VersionRanges(starts: starts, owners: Array(repeating: nil, count: starts.count))
        // This skips ranges that have an owner, so that each range is visited about once.
        var nextFree = Array(0...starts.count)
        for (owner, span) in spans {
            var place = rangeIndex(of: span.from, in: starts)
            let end = span.below.map { rangeIndex(of: $0, in: starts) } ?? starts.count
            while place < end {
                let next = max(nextFree[place], place + 1)
                ranges.owners[place] = ranges.owners[place] ?? owner
                nextFree[place] = max(next, end)
                place = next
            }
        }
        return ranges
    }

    /// The index of the range that holds `version`.
    private static func rangeIndex(of version: Version, in starts: [Version]) -> Int {
        var low = 0
        var high = starts.count
        while high - low > 1 {
            let middle = (low + high) / 2
            if starts[middle] <= version { low = middle } else { high = middle }
        }
        return low
    }
}
