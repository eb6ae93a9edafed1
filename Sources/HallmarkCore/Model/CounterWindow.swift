/// Which of an instance's counters have been accepted: the highest, and each of the 64 below it.
///
/// Phones send requests in parallel, so Apple's rule that a counter must rise would refuse honest ones.
package struct CounterWindow: Sendable, Equatable {
    package private(set) var highest: UInt32
    /// Bit `n` stands for the counter `highest - 1 - n`.
    package private(set) var seenBelow: UInt64

    package init(highest: UInt32, seenBelow: UInt64) {
        self.highest = highest
        self.seenBelow = seenBelow
    }

    package init(seenUpTo counter: UInt32) { self.init(highest: counter, seenBelow: .max) }

    package func withAllSeen(upTo counter: UInt32) -> CounterWindow {
        guard counter < highest else { return CounterWindow(seenUpTo: counter) }
        return CounterWindow(highest: highest, seenBelow: seenBelow | UInt64.max << (highest - counter - 1))
    }

    /// The window once `counter` is accepted, or nil if it has been seen or is too old to tell.
    package func admitting(_ counter: UInt32) -> CounterWindow? {
        if counter > highest {
            // Swift's shifts give zero past the width, which is what a long jump needs.
            let rise = counter - highest
            return CounterWindow(highest: counter, seenBelow: seenBelow << rise | 1 << (rise - 1))
        }
        guard (1...64).contains(highest - counter) else { return nil }
        let bit: UInt64 = 1 << (highest - counter - 1)
        return seenBelow & bit == 0 ? CounterWindow(highest: highest, seenBelow: seenBelow | bit) : nil
    }
}
