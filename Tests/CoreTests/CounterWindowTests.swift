import HallmarkCore
import HallmarkTestSupport
import Testing

struct CounterWindowTests {
    @Test(arguments: [0, 1000, Int(UInt32.max) - 3000])
    func itAgreesWithRememberingEveryCounter(start: Int) {
        var random = SeededRandom(seed: UInt64(start))
        for _ in 0..<50 {
            var (window, seen, highest) = (CounterWindow(seenUpTo: UInt32(start)), Set<Int>(), start)
            for _ in 0..<300 {
                let step = random.pick([
                    random.number(-70...3), random.number(-3...3), random.pick([-65, -64, 63, 64, 65]),
                ])
                let counter = Int(UInt32(clamping: highest + step))
                let next = window.admitting(UInt32(counter))
                #expect((next != nil) == (counter > start && counter >= highest - 64 && !seen.contains(counter)))
                guard let next else { continue }
                (window, highest) = (next, max(highest, counter))
                seen.insert(counter)
            }
        }
    }

    @Test func theLongestJumpDoesNotOverflow() throws {
        let window = try #require(CounterWindow(seenUpTo: 0).admitting(.max))
        #expect(window.admitting(0) == nil && window.admitting(.max) == nil && window.admitting(.max - 64) != nil)
    }
}
