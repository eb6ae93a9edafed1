import Foundation
import HallmarkTestSupport

/// Compares a service on one core with one on two. The load shares the second core, so the ratio is a lower bound.
enum ScalingBenchmark {
    static func run() throws {
        try Cores.pin(to: Cores.load)
        let fleet = Fleet(size: 1500)
        let one = try LoadedService(fleet, instances: 100_000)
        let two = try LoadedService(fleet, instances: 100_000, cores: [Cores.service, Cores.load])
        for (work, count) in [(LoadedService.Work.assertionCheck, 3000), (.tokenCheck, 15_000)] {
            func timeForEach(on service: LoadedService) throws -> Double {
                let load = try service.load(of: work, count: count)
                let sender = try LightLoad(port: load.port)
                return try microseconds(each: 1) { _ in try sender.send(load.requests) } / Double(count)
            }
            _ = try Figure(
                "Throughput on two cores ÷ on one, for each \(work.rawValue)", rounds: 7,
                floor: { try timeForEach(on: two) }, subject: { try timeForEach(on: one) }
            ).announced()
        }
    }
}
