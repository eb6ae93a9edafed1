/// A dictionary of limited size. Once it is full, each new key replaces one at random.
///
/// Evicting the oldest would miss every time when slightly too many keys are used in turn. This way the share of hits
/// falls gradually.
struct RandomEvictionCache<Key: Hashable, Value> {
    private var entries: [(key: Key, value: Value)] = []
    private var indexes: [Key: Int] = [:]
    private var random: UInt64 = 0
    private let capacity: Int

    init(capacity: Int) { self.capacity = capacity }

    var count: Int { entries.count }

    subscript(key: Key) -> Value? { indexes[key].map { entries[$0].value } }

    mutating func insert(_ value: Value, for key: Key) {
        if let index = indexes[key] {
            entries[index].value = value
            return
        }
        // Growing by doubling would hold two copies for a moment. Unused pages cost nothing.
        entries.reserveCapacity(capacity)
        if entries.count >= capacity { remove(randomKey()) }
        indexes[key] = entries.count
        entries.append((key, value))
    }

    mutating func remove(_ key: Key) {
        guard let index = indexes.removeValue(forKey: key) else { return }
        let last = entries.removeLast()
        guard index < entries.count else { return }
        entries[index] = last
        indexes[last.key] = index
    }

    mutating func removeAll() {
        entries.removeAll(keepingCapacity: true)
        indexes.removeAll(keepingCapacity: true)
    }

    /// Knuth's linear congruential generator. The choice need not be secret.
    private mutating func randomKey() -> Key {
        random = random &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
        return entries[Int(random >> 33) % entries.count].key
    }
}
