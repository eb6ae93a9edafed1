import Foundation

/// The connections of one ``Daemon``. It moves each through its stages, and enforces each stage's deadline.
///
/// The daemon's thread, the responder's tasks and the watchdog all call it, so a lock guards its state.
final class Connections: @unchecked Sendable {
    private let limits: HTTPLimits
    private let budget: BodyBudget
    private let sockets: OpenSockets
    private let responder: any HTTPResponder
    private let now: @Sendable () -> ContinuousClock.Instant

    private static let idleSampleSize = 64

    private let lock = NSLock()
    private var open: [ObjectIdentifier: Connection] = [:]
    private var requestCount = 0
    private var keepsAlive = true
    private var isDraining = false
    private var isClosed = false

    init(
        limits: HTTPLimits, budget: BodyBudget, sockets: OpenSockets, responder: any HTTPResponder,
        now: @escaping @Sendable () -> ContinuousClock.Instant
    ) {
        self.limits = limits
        self.budget = budget
        self.sockets = sockets
        self.responder = responder
        self.now = now
    }

    var count: Int { lock.withLock { open.count } }

    /// Counts the requests whose headers have arrived, and whose replies have not been sent.
    var requestsInFlight: Int {
        lock.withLock {
            open.values.count { connection in
                switch connection.stage {
                case .waiting, .readingHeaders: false
                default: true
                }
            }
        }
    }

    // MARK: Called by the library

    func opened(_ handle: OpaquePointer) -> Connection {
        let connection = Connection(handle, owner: self, deadline: deadline(of: .waiting))
        lock.withLock { open[ObjectIdentifier(connection)] = connection }
        return connection
    }

    func closed(_ connection: Connection) {
        lock.withLock {
            dropBody(of: connection)
            open[ObjectIdentifier(connection)] = nil
            sockets.remove(connection.socket)
        }
    }

    func readRequestLine(of connection: Connection, target: String) {
        lock.withLock { enter(.readingHeaders(target: target), connection) }
    }

    func completed(_ connection: Connection) { lock.withLock { enter(.waiting, connection) } }

    /// The library calls this after the headers, for each piece of the body, at the body's end, and after a resume.
    /// Returns false to drop the connection.
    func advance(_ connection: Connection, method: String, version: String, piece: UnsafeRawBufferPointer) -> Bool {
        var toDecide: (request: HTTPRequest, number: Int)?
        let staysOpen = lock.withLock {
            switch connection.stage {
            case .readingHeaders(let target):
                let request = connection.readHead(method: method, target: target)
                connection.bodyLimit = responder.bodyLimit(for: request) ?? limits.bodyBytes
                if isDraining { return refuse(request, for: .unavailable, on: connection) }
                let fault = limits.fault(
                    inHeadOf: request, target: target, version: version, bodyLimit: connection.bodyLimit)
                if let fault { return refuse(request, for: fault, on: connection) }
                connection.stage = .receiving(request)
                return true
            case .receiving(let request) where piece.isEmpty:
                if isClosed { return refuse(request, for: .unavailable, on: connection) }
                toDecide = startDeciding(request, on: connection)
                return true
            case .receiving(let request):
                receive(piece, of: request, on: connection)
                return true
            case .discarding(let request, let fault, _) where piece.isEmpty:
                return refuse(request, for: fault, on: connection)
            case .discarding(let request, let fault, let bytes):
                connection.stage = .discarding(request, fault, bytes: bytes + piece.count)
                return bytes + piece.count <= limits.discardedBytes
            case .decided(let response):
                return reply(response, on: connection)
            case .waiting, .deciding, .replying:
                return false
            }
        }
        return toDecide.map { decide($0.request, number: $0.number, on: connection) } ?? staysOpen
    }

    /// The responder starts on the library's thread, so a request that waits for nothing never changes threads.
    private func decide(_ request: HTTPRequest, number: Int, on connection: Connection) -> Bool {
        let respond: @Sendable () async -> Void = { [self] in
            let response = await responder.respond(to: request)
            lock.withLock {
                budget.release(bodyOfSize: request.body.count)
                // If the deadline passed, the request was refused, and the connection may now have a new one.
                if case .deciding(_, number) = connection.stage { resume(connection, with: response) }
            }
        }
        if #available(macOS 26, *) { Task.immediate(operation: respond) } else { Task(operation: respond) }
        return lock.withLock {
            if case .decided(let response) = connection.stage { return reply(response, on: connection) }
            connection.suspend()
            return true
        }
    }

    // MARK: Called by the server

    /// The library times out only silent connections. A slow client or a suspended connection would stay open for ever.
    func enforceDeadlines() {
        lock.withLock {
            let now = now()
            for connection in open.values where connection.deadline <= now {
                if !refuseIfUndecided(on: connection) { connection.disconnect() }
            }
        }
    }

    /// Closes the oldest of a sample of the idle connections, so that the cost does not grow with their number.
    /// Returns false if none is idle.
    func closeAnIdleConnection() -> Bool {
        lock.withLock {
            var sample: [Connection] = []
            for connection in open.values where !connection.isDisconnected {
                if case .waiting = connection.stage { sample.append(connection) }
                if sample.count == Self.idleSampleSize { break }
            }
            guard let oldest = sample.min(by: { $0.deadline < $1.deadline }) else { return false }
            oldest.disconnect()
            return true
        }
    }

    /// Closes each connection after its next reply.
    func endKeepAlive() { lock.withLock { keepsAlive = false } }

    /// Refuses new requests from now on. Those in flight continue.
    func drain() { lock.withLock { isDraining = true } }

    /// Refuses every undecided request, because the library aborts the process if it stops with a suspended connection.
    func close() {
        lock.withLock {
            isClosed = true
            for connection in open.values { refuseIfUndecided(on: connection) }
        }
    }

    // MARK: With the lock held

    private func deadline(of stage: Connection.Stage) -> ContinuousClock.Instant {
        if case .waiting = stage { return now() + .seconds(limits.idleSeconds) }
        return now() + .seconds(limits.stageSeconds)
    }

    private func enter(_ stage: Connection.Stage, _ connection: Connection) {
        connection.stage = stage
        dropBody(of: connection)
        connection.deadline = deadline(of: stage)
    }

    private func receive(_ piece: UnsafeRawBufferPointer, of head: HTTPRequest, on connection: Connection) {
        func startDiscarding(for fault: HTTPFault) {
            dropBody(of: connection)
            connection.stage = .discarding(head, fault, bytes: piece.count)
        }
        let size = connection.body.count + piece.count
        guard size <= connection.bodyLimit else {
            return startDiscarding(for: .bodyTooLarge(limit: connection.bodyLimit))
        }
        guard budget.reserve(growingFrom: connection.body.count, to: size) else {
            return startDiscarding(for: .unavailable)
        }
        connection.body.append(contentsOf: piece)
    }

    private func dropBody(of connection: Connection) {
        budget.release(bodyOfSize: connection.body.count)
        connection.body = Data()
    }

    private func refuse(_ request: HTTPRequest, for fault: HTTPFault, on connection: Connection) -> Bool {
        enter(.replying, connection)
        return connection.queue(responder.refuse(request, for: fault), thenClose: true)
    }

    private func reply(_ response: HTTPResponse, on connection: Connection) -> Bool {
        enter(.replying, connection)
        return connection.queue(response, thenClose: isDraining || !keepsAlive)
    }

    private func startDeciding(_ head: HTTPRequest, on connection: Connection) -> (request: HTTPRequest, number: Int) {
        var request = head
        // The body stays charged to the budget until the responder returns.
        request.body = connection.body
        connection.body = Data()
        requestCount += 1
        let number = requestCount
        enter(.deciding(head, number: number), connection)
        request.isAbandoned = {
            self.lock.withLock {
                if case .deciding(_, number) = connection.stage { connection.hasHungUp } else { true }
            }
        }
        return (request, number)
    }

    /// Returns false if the connection is not waiting for the responder.
    @discardableResult
    private func refuseIfUndecided(on connection: Connection) -> Bool {
        guard case .deciding(let request, _) = connection.stage else { return false }
        resume(connection, with: responder.refuse(request, for: .unavailable))
        return true
    }

    private func resume(_ connection: Connection, with response: HTTPResponse) {
        enter(.decided(response), connection)
        connection.resume()
    }
}
