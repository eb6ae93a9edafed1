import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

/// Upgrades two replicas one at a time, rolls them back, upgrades them again and finalizes, while honest phones send.
///
/// As a load balancer would, the senders stop using a replica before it stops, and resume once it is ready.
package struct UpgradeUnderLoad {
    private let previousRelease: String
    private let requestsBetweenSteps: Int
    private let traffic = Traffic()
    /// The replicas in use, and how many senders have yet to notice that list.
    private let rotation = Locked((replicas: [ServiceProcess](), version: 0, lagging: 0))

    private static let senders = 8

    package init(from previousRelease: String, requestsBetweenSteps: Int) {
        self.previousRelease = previousRelease
        self.requestsBetweenSteps = requestsBetweenSteps
    }

    /// It blocks. Any request that was not admitted is a breach.
    package func run() throws -> FaultRun.Report {
        let server = try PostgresServer()
        let url = try server.database("upgrade")
        let settings = ["DATABASE": url, "REQUESTS_PER_INSTANCE": "0"]
        var replicas = try (0..<2).map { _ in try ServiceProcess(settings, executable: previousRelease) }
        var report = FaultRun.Report()
        let finished = startSenders()
        defer {
            use([])
            finished.wait()
            withExtendedLifetime(server) {}
        }
        use(replicas)
        let current = Program.built("hallmark")
        for (step, executable) in [("upgrade", current), ("rollback", previousRelease), ("upgrade", current)] {
            for index in replicas.indices {
                try traffic.wait(forRequests: requestsBetweenSteps)
                use([replicas[1 - index]])
                try replicas[index].stop(with: SIGTERM)
                replicas[index] = try ServiceProcess(settings, executable: executable)
                use(replicas)
                report.faults[step, default: 0] += 1
            }
        }
        let finalized = try RollingUpgrade.finalize(url)
        if finalized.status != 0 { report.breaches.append("finalize failed: \(finalized.output)") }
        try traffic.wait(forRequests: requestsBetweenSteps)
        for exchange in traffic.history {
            report.outcomes[exchange.outcome.name, default: 0] += 1
            if exchange.outcome != .admitted { report.breaches.append("\(exchange.kind): \(exchange.outcome.name)") }
        }
        return report
    }

    /// Returns once no sender uses any other replica. An empty list ends the senders.
    private func use(_ replicas: [ServiceProcess]) {
        rotation.withLock { $0 = (replicas, $0.version + 1, Self.senders) }
        while rotation.withLock({ $0.lagging > 0 }) { Thread.sleep(forTimeInterval: 0.01) }
    }

    private func startSenders() -> DispatchGroup {
        let finished = DispatchGroup()
        for number in 0..<Self.senders {
            finished.enter()
            Thread.detachNewThread { [traffic, rotation] in
                defer { finished.leave() }
                var sender = Sender(traffic: traffic, replicas: [], platforms: [.apple], seed: UInt64(number))
                sender.isHonest = true
                var version = 0
                while true {
                    let latest = rotation.withLock { $0 }
                    if latest.version != version {
                        version = latest.version
                        sender.connect(to: latest.replicas)
                        rotation.withLock { $0.lagging -= 1 }
                        if latest.replicas.isEmpty { return }
                    }
                    if version == 0 { Thread.sleep(forTimeInterval: 0.01) } else { try! sender.step() }
                }
            }
        }
        return finished
    }
}
