import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

/// Sends originals and duplicates to real processes while it injects faults, and then checks the history.
///
/// The seed fixes the faults and each sender's choices. How threads interleave is left to the machine.
package struct FaultRun: Sendable {
    package enum Engine: String, Sendable {
        case sqlite, postgresql
        /// A Patroni cluster, with that kind of replication.
        case synchronous, asynchronous
    }

    package struct Report: Sendable, CustomStringConvertible {
        package var outcomes: [String: Int] = [:]
        /// Of those, the requests that Android phones signed.
        package var androidOutcomes: [String: Int] = [:]
        package var faults: [String: Int] = [:]
        package var breaches: [String] = []

        package var description: String {
            func listed(_ counts: [String: Int]) -> String {
                "\(counts.values.reduce(0, +)) (\(counts.sorted { $0.key < $1.key }.map { "\($0) \($1)" }.joined(separator: ", ")))"
            }
            return
                ([
                    "Requests: \(listed(outcomes))", "Signed on Android: \(listed(androidOutcomes))",
                    "Faults: \(listed(faults))", "Breaches: \(breaches.count)",
                ]
                + breaches.prefix(20)).joined(separator: "\n")
        }
    }

    private let engine: Engine
    private let requests: Int
    private let faults: Int
    private let seed: UInt64
    package var sabotage: Sabotage?
    /// For PostgreSQL: disables its locks, so that the replicas race.
    package var ignoresLocks = false
    /// For PostgreSQL: discards every entry of the change log.
    package var dropsChangeLog = false
    /// For PostgreSQL: the path of the previous release's `hallmark`, which one of the replicas then runs.
    package var previousRelease: String?
    /// For SQLite. With none, the disk is never full.
    package var disk: SmallDisk?

    private static let senders = 8

    package init(_ engine: Engine, requests: Int, faults: Int, seed: UInt64) {
        self.engine = engine
        self.requests = requests
        self.faults = faults
        self.seed = seed
    }

    /// It blocks.
    package func run() throws -> Report {
        let traffic = Traffic()
        let deployment: TestDeployment =
            switch engine {
            case .sqlite: try .onSQLite(sabotage: sabotage, disk: disk, traffic: traffic)
            case .postgresql:
                try .onPostgreSQL(
                    ignoringLocks: ignoresLocks, droppingChangeLog: dropsChangeLog, previousRelease: previousRelease,
                    traffic: traffic)
            case .synchronous, .asynchronous: try .onPatroni(isSynchronous: engine == .synchronous, traffic: traffic)
            }
        var report = Report()
        report.faults = try whileSending(traffic, to: deployment) {
            try injectFaults(into: deployment, during: traffic)
        }
        try crashAndReplay(traffic, at: deployment.replicas)
        for exchange in traffic.history {
            report.outcomes[exchange.outcome.name, default: 0] += 1
            if exchange.isAndroid { report.androidOutcomes[exchange.outcome.name, default: 0] += 1 }
        }
        let losesCommits = engine == .asynchronous
        report.breaches = Checker.breaches(in: traffic.history, afterLostCommits: losesCommits)
        let restores = try deployment.countRestores()
        if restores != (losesCommits ? faults : 0) { report.breaches.append("\(restores) restores were declared") }
        if let upgrade = deployment.upgrade {
            report.breaches += Checker.idleReplicas(in: traffic.history, among: deployment.replicas.count)
            report.breaches += try upgrade.finish()
        }
        withExtendedLifetime(deployment) {}
        return report
    }

    private func whileSending<Value>(_ traffic: Traffic, to deployment: TestDeployment, body: () throws -> Value)
        rethrows -> Value
    {
        let (replicas, platforms) = (deployment.replicas, deployment.platforms)
        let isOver = Locked(false)
        let finished = DispatchGroup()
        for number in 0..<Self.senders {
            finished.enter()
            Thread.detachNewThread {
                var sender = Sender(
                    traffic: traffic, replicas: replicas, platforms: platforms, seed: seed &* 100 &+ UInt64(number))
                while !isOver.withLock({ $0 }) { try! sender.step() }
                finished.leave()
            }
        }
        defer {
            isOver.withLock { $0 = true }
            finished.wait()
        }
        return try body()
    }

    /// Uses each kind of fault once, in a random order, before it repeats any. Returns how often it used each.
    private func injectFaults(into deployment: TestDeployment, during traffic: Traffic) throws -> [String: Int] {
        let requestsBetweenFaults = requests / (faults + 1)
        var random = SeededRandom(seed: seed)
        var remaining: [Fault] = []
        var counts: [String: Int] = [:]
        for _ in 0..<faults {
            try traffic.wait(forRequests: requestsBetweenFaults)
            if remaining.isEmpty { remaining = deployment.faults.shuffled(using: &random) }
            let fault = remaining.removeLast()
            try fault.inject(&random)
            counts[fault.name, default: 0] += 1
            for replica in deployment.replicas { try replica.waitUntilReady() }
        }
        try traffic.wait(forRequests: max(requests - traffic.count, requestsBetweenFaults))
        return counts
    }

    /// After one last crash of every replica, it repeats the latest requests, and looks every instance up.
    private func crashAndReplay(_ traffic: Traffic, at replicas: [ServiceProcess]) throws {
        for replica in replicas {
            try replica.stop(with: SIGKILL)
            try replica.start()
        }
        var sender = Sender(traffic: traffic, replicas: replicas, platforms: [], seed: seed)
        for message in traffic.captured.suffix(requests / 10) { sender.send(message) }
        for instance in Set(traffic.history.map(\.instance)) { sender.send(Sender.admin(.lookUp, of: instance)) }
    }
}
