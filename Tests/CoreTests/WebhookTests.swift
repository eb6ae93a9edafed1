import Foundation
import HallmarkCore
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire
import Testing

struct WebhookTests {
    private let endpoint = WebhookEndpoint(url: URL(string: "http://127.0.0.1:1/secret-path")!, secrets: [Data(0..<32)])
    private let sent = Locked<[(id: String, body: JSONValue)]>([])
    private let reply = Locked<WebhookSender.Reply>((200, nil))

    private func sender(on harness: Harness) async throws -> WebhookSender {
        try await register(on: harness)
        return WebhookSender(
            endpoint: endpoint, queue: harness.store, events: harness.events, clock: harness.service.clock
        ) { _, headers, body in
            let message = try JSONValue(parsing: body)
            sent.withLock { $0.append((headers["webhook-id"] ?? "", message)) }
            return reply.withLock { $0 }
        }
    }

    @discardableResult
    private func register(on harness: Harness, keeping limit: Int = 100) async throws -> Int {
        try await harness.store.register(
            endpoints: [endpoint.id], at: harness.clock.now, until: .distantFuture, keeping: limit)
    }

    private var count: Int { sent.withLock { $0.count } }

    /// PyPI's standardwebhooks gives this signature.
    @Test func theSignatureIsThatOfStandardWebhooks() throws {
        let headers = try endpoint.headers(
            id: "msg_1", body: #"{"type":"instance.revoked"}"#, at: Date(unixSeconds: 1_700_000_000))
        #expect(headers["webhook-signature"] == "v1,s6L4Y+uwBHARe8FMDXGgk+IY0FTbVAHN6NiaPEm099A=")
    }

    @Test(arguments: Engine.allCases)
    func eachChangeIsStoredOnceAndAnotherReplicaSendsIt(engine: Engine) async throws {
        let first = try await Harness.withAndroid(on: engine)
        try await register(on: first)
        try await first.setPolicy("{ thresholds: { requests_per_hour: 1 } }")
        let install = try await first.install(claiming: "an-account")
        for _ in 0..<3 {
            try await first.use(install)
            try await first.settle()
        }
        for _ in 0..<2 { _ = try await first.admin.instances.revoke(instanceNamed: install.id, reason: "an-account") }
        _ = try await first.admin.instances.unrevoke(instanceNamed: install.id)

        var sender = try await sender(on: Harness.withAndroid(on: engine, over: first))
        while try await sender.sendDue() {}
        let bodies = sent.withLock { $0.map(\.body) }
        #expect(
            bodies.compactMap { $0["type"]?.text }.sorted() == [
                "instance.flagged", "instance.revoked", "instance.unrevoked", "policy.changed",
            ])
        #expect(
            bodies.contains {
                $0["data"]?["finding"]?.text == "request_rate" && $0["data"]?["instance_id"]?.text == install.id
            })
        #expect(try !JSON.text(bodies).contains("an-account"))
        first.clock.advance(86_400)
        #expect(try await !sender.sendDue())
    }

    @Test(arguments: Engine.allCases)
    func aFailureIsRetriedUnderOneIDUntilItsAttemptsRunOut(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        var sender = try await sender(on: harness)
        try await harness.setPolicy("{}")
        reply.withLock { $0 = (429, 60) }
        _ = try await sender.sendDue()
        harness.clock.advance(59)
        #expect(try await !sender.sendDue())
        reply.withLock { $0 = (302, nil) }
        for _ in 0..<12 {
            harness.clock.advance(2 * 86_400)
            _ = try await sender.sendDue()
        }
        #expect(count == 10 && sent.withLock { Set($0.map(\.id)).count } == 1)
    }

    @Test func anEndpointThatIsGoneGetsNothingMore() async throws {
        let harness = try await Harness()
        var sender = try await sender(on: harness)
        try await harness.setPolicy("{}")
        reply.withLock { $0 = (410, nil) }
        for _ in 0..<2 {
            _ = try await sender.sendDue()
            harness.clock.advance(86_400)
        }
        #expect(count == 1)
    }

    @Test(arguments: Engine.allCases)
    func theQueueKeepsTheNewestAndForgetsARemovedEndpoint(engine: Engine) async throws {
        let harness = try await Harness.withAndroid(on: engine)
        var sender = try await sender(on: harness)
        _ = try await harness.store.register(
            endpoints: ["removed"], at: harness.clock.now, until: harness.clock.now, keeping: 9)
        for version in 1...3 {
            try await harness.setPolicy("{ minimum_app_version: '\(version)' }")
            harness.clock.advance(1)
        }
        #expect(try await register(on: harness, keeping: 1) == 2 + 3)
        while try await sender.sendDue() {}
        #expect(sent.withLock { $0.map { $0.body["data"]?["version"] } } == [.number(3)])
    }
}
