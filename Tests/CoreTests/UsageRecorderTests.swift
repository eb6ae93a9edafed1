import Foundation
import HallmarkCrypto
import HallmarkTestSupport
import HallmarkWire
import Testing

@testable import HallmarkCore

struct UsageRecorderTests {
    private let recorder = UsageRecorder()
    private let start = Date(unixSeconds: 1_800_000_000)

    private func id(_ number: Int) -> InstanceID { InstanceID(keyID: "\(number)".bytes) }

    private func check(_ numbers: some Sequence<Int>, at time: Date) {
        let event = DecisionEvent(.check("check"), refusal: nil, guardUse: nil, source: RequestSource())
        for number in numbers { recorder.record(event, of: id(number), appID: "app", at: time) }
    }

    private func due(at time: Date) -> Set<InstanceID> { Set(recorder.takeDue(at: time).map(\.id)) }

    @Test func underLoadTheBusyAndTheOldestAreDueAndTheRestWaitThirtySeconds() {
        check(0..<1000, at: start)
        check(1000..<4000, at: start + 1)
        check(repeatElement(3999, count: 19), at: start + 1)
        check(repeatElement(3998, count: 18), at: start + 1)
        #expect(due(at: start + 2) == Set((0..<1000).map(id) + [id(3999)]))
        #expect(due(at: start + 30).count == 1000)
        #expect(due(at: start + 31).count == 1999)
    }

    @Test func quietInstancesWaitOnlyWhileThereIsRoom() {
        check(0..<25_000, at: start)
        #expect(due(at: start).count == 5000)
        #expect(recorder.takeAll().count == 20_000)
    }

    @Test(arguments: [(20, 1), (100, 1), (1000, 10)])
    func aHundredthOfAQuotaMakesAnInstanceBusy(requests: Int, uses: Int) {
        var use = RecentUse(appID: "app", at: start)
        for _ in 0..<uses {
            #expect(!use.isBusy)
            use.addUse(of: Quota(requests: requests, seconds: 60), atGuard: "pay", inPeriodFrom: 0, at: 1)
        }
        #expect(use.isBusy)
    }

    @Test(arguments: 1...3 as ClosedRange<UInt64>)
    func everyRequestIsTakenOnceAndInTime(seed: UInt64) {
        var random = SeededRandom(seed: seed)
        var (sent, taken) = (0, 0)
        for second in stride(from: 0.0, to: 80, by: 2) {
            let numbers = (0..<(second < 50 ? random.number(0...2500) : 0)).map { _ in random.number(0...30_000) }
            check(numbers, at: start + second)
            sent += numbers.count
            let uses = recorder.takeDue(at: start + second).map(\.use)
            #expect(uses.allSatisfy { (start + second).unixSeconds - $0.startedAt <= 30 })
            taken += uses.flatMap(\.counts).reduce(0) { $0 + $1.requests }
        }
        #expect(taken == sent)
    }
}
