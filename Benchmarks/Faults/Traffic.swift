import Foundation
import HallmarkTestSupport
import HallmarkWire

/// A request that anyone may send again, to any replica.
struct Message: Sendable {
    let exchange: Exchange
    let bytes: Data
    /// The part of `bytes` that ends in an ES256 signature. Half of the times, that signature is sent in its other form.
    /// Anyone can make that form, so no replay check may depend on a signature's bytes.
    var signed: String?

    var isPublic: Bool { [.register, .renew].contains(exchange.kind) }
}

/// What the senders share: the history, and the recent messages that an eavesdropper has captured.
final class Traffic: Sendable {
    private let state = Locked((tick: 0, history: [Exchange](), captured: [Message]()))

    var history: [Exchange] { state.withLock { $0.history } }

    var count: Int { state.withLock { $0.history.count } }

    var captured: [Message] { state.withLock { $0.captured } }

    /// Call it before sending the message, so that a copy can race the original.
    func capture(_ message: Message) {
        state.withLock { state in
            state.captured.append(message)
            if state.captured.count == 4000 { state.captured.removeFirst(2000) }
        }
    }

    /// An `age` of 1 is the latest message.
    func captured(age: Int) -> Message? { state.withLock { $0.captured.suffix(age).first } }

    func record(_ message: Message, replica: Int, sending: () -> RawReply?) -> RawReply? {
        var exchange = message.exchange
        exchange.replica = replica
        let start = tick()
        let reply = sending()
        exchange.span = start...tick()
        if let reply, reply.status != 503 {
            exchange.outcome =
                reply.status == 200
                ? .admitted
                : .refused(code: reply.headers["hallmark-error"] ?? "", action: reply.headers["hallmark-action"] ?? "")
            if exchange.kind == .lookUp { exchange.status = try? JSONValue(parsing: reply.body)["status"]?.text }
        }
        state.withLock { $0.history.append(exchange) }
        return reply
    }

    /// Blocks until that many more requests have been sent.
    func wait(forRequests more: Int) throws {
        let goal = count + more
        let deadline = ContinuousClock.now + .seconds(600)
        while count < goal {
            guard .now < deadline else { throw TestFailure("The senders have stalled.") }
            Thread.sleep(forTimeInterval: 0.005)
        }
    }

    private func tick() -> Int {
        state.withLock { state in
            state.tick += 1
            return state.tick
        }
    }
}
