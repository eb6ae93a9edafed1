import Foundation
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

extension TestDeployment {
    /// Two replicas, whose URL names all three nodes of a Patroni cluster.
    static func onPatroni(isSynchronous: Bool, traffic: Traffic) throws -> TestDeployment {
        let cluster = try PatroniCluster(isSynchronous: isSynchronous)
        let settings = ["APPS": bothAppsSetting, "DATABASE": cluster.url, "REQUESTS_PER_INSTANCE": "0"]
        let replicas = try (0..<2).map { _ in try ServiceProcess(settings) }

        /// Whatever was sent just before the primary was lost is sent again afterwards.
        func failover(_ name: String, by order: String, restartingReplicas: Bool = false) -> Fault {
            Fault(name: name) { random in
                try cluster.start(order)
                Thread.sleep(forTimeInterval: 2.5)
                let recent = traffic.captured
                if restartingReplicas { for replica in replicas { try replica.stop(with: SIGKILL) } }
                try cluster.waitForOrder()
                for replica in replicas { try restartingReplicas ? replica.start() : replica.waitUntilReady() }
                var sender = Sender(traffic: traffic, replicas: replicas, platforms: [], seed: random.next())
                for message in recent.suffix(1500) { sender.send(message) }
            }
        }
        let lossless = [
            failover("primary killed", by: "kill"), failover("primary cut off from its standbys", by: "isolate"),
            failover("primary cut off from everything", by: "disconnect"), failover("switchover", by: "switch"),
        ]
        let lossy = [
            failover("commits lost", by: "lag"),
            failover("commits lost with both replicas", by: "lag", restartingReplicas: true),
        ]
        return TestDeployment(replicas: replicas, faults: isSynchronous ? lossless : lossy)
    }

    /// How many restores the audit trail records.
    func countRestores() throws -> Int {
        let request = PlainClient.request(
            "GET", "/v1/admin/audit?action=restore%20database&limit=1000",
            headers: ["Authorization: Bearer \(adminKey)"])
        let reply = try PlainClient(port: replicas[replicas.count - 1].privatePort).exchange(request)
        guard case .list(let entries)? = try JSONValue(parsing: reply.body)["entries"] else {
            throw TestFailure("The audit trail cannot be read: \(reply.body.text)")
        }
        return entries.count
    }
}

/// It stops when this object goes. `scripts/patroni.sh` describes the orders.
private final class PatroniCluster {
    let url: String
    private let script: Program

    init(isSynchronous: Bool) throws {
        script = try Program([
            projectFolder.path + "/scripts/patroni.sh", isSynchronous ? "synchronous" : "asynchronous",
        ])
        url = try script.readLine()
    }

    deinit {
        script.closeInput()
        _ = try? script.wait()
    }

    func start(_ order: String) throws { try script.write(order) }

    func waitForOrder() throws { _ = try script.readLine() }
}
