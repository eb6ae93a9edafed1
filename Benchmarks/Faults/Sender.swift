import Foundation
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkWire

/// One thread's phones, and an eavesdropper who repeats everybody's requests.
struct Sender {
    private struct Phone {
        var app: AnyEmulatedApp
        var token: String?
        var lastChallenge: String?
    }

    /// An honest sender repeats nothing and revokes nothing.
    var isHonest = false
    private let traffic: Traffic
    private var clients: [(public: PlainClient, private: PlainClient)] = []
    private let platforms: [Platform]
    private var random: SeededRandom
    private var phones: [Phone] = []

    private static let request = APIRequest(method: "GET", url: "https://api.example.com/")

    init(traffic: Traffic, replicas: [ServiceProcess], platforms: [Platform], seed: UInt64) {
        self.traffic = traffic
        self.platforms = platforms
        random = SeededRandom(seed: seed)
        connect(to: replicas)
    }

    mutating func connect(to replicas: [ServiceProcess]) {
        clients = replicas.map { (PlainClient(port: $0.port), PlainClient(port: $0.privatePort)) }
    }

    mutating func step() throws {
        let roll = random.number(isHonest ? 40...99 : 0...99)
        if roll < 40, let copy = traffic.captured(age: random.pick([1, 2, 4, 20, random.number(1...2000)])) {
            send(copy)
            return
        }
        if phones.count < 3 || roll < 44 {
            let app = try AnyEmulatedApp(on: random.pick(platforms))
            phones = phones.suffix(11) + [Phone(app: app)]
        }
        let index = roll < 44 ? phones.count - 1 : random.number(0...phones.count - 1)
        var phone = phones[index]
        defer { phones[index] = phone }
        guard let message = try makeMessage(from: &phone) else { return }
        // A revocation is never repeated, because a repeat would hide that the first was lost.
        if message.exchange.kind == .revoke { return try revoke(phone, with: message) }
        traffic.capture(message)
        guard let reply = send(message), reply.status == 200 else { return }
        guard message.isPublic else { return }
        phone.token = try JSONValue(parsing: reply.body)["token"]?.text
    }

    @discardableResult
    mutating func send(_ message: Message, to chosen: Int? = nil) -> RawReply? {
        let replica = chosen ?? random.pick(Array(clients.indices))
        let client = message.isPublic ? clients[replica].public : clients[replica].private
        var bytes = message.bytes
        if let signed = message.signed, random.number(0...1) == 0 {
            bytes = OtherSignature.substitute(in: bytes, for: signed)
        }
        let reply = traffic.record(message, replica: replica) { try? client.exchange(bytes) }
        // Otherwise an outage would use up the run's requests.
        if reply == nil || reply?.status == 503 { Thread.sleep(forTimeInterval: 0.02) }
        return reply
    }

    static func admin(_ kind: Exchange.Kind, of instance: String) -> Message {
        let method = kind == .revoke ? "POST" : "GET"
        let suffix = kind == .revoke ? "/revoke" : ""
        return Message(
            exchange: Exchange(kind: kind, instance: instance, singleUse: Exchange.SingleUse()),
            bytes: PlainClient.request(
                method, "/v1/admin/instances/\(instance)\(suffix)", headers: ["Authorization: Bearer \(adminKey)"]))
    }

    static func check(_ token: String?, of instance: String) throws -> Message {
        Message(
            exchange: Exchange(kind: .token, instance: instance, singleUse: Exchange.SingleUse()),
            bytes: PlainClient.request(
                "POST", "/v1/verify/token", headers: ["Authorization: Bearer \(adminKey)"],
                body: try JSON.encode(["token": token])))
    }

    /// Every replica checks the token just before, so that it holds the instance in memory, and again just after.
    private mutating func revoke(_ phone: Phone, with revocation: Message) throws {
        let check = try Self.check(phone.token, of: revocation.exchange.instance)
        for replica in clients.indices { send(check, to: replica) }
        send(revocation)
        for replica in clients.indices { send(check, to: replica) }
    }

    private mutating func nextKind(for phone: Phone) -> Exchange.Kind {
        if phone.token == nil { return .register }
        if !isHonest, random.number(0...79) == 0 { return .revoke }
        let kind: Exchange.Kind = random.pick([
            .renew, .renew, .renew, .token, .assertion, .assertion, .proof, .proof, .ownAssertion, .register,
        ])
        return kind == .ownAssertion && phone.app.platform == .android ? .assertion : kind
    }

    private mutating func makeMessage(from phone: inout Phone) throws -> Message? {
        let id = phone.app.instanceID.hex
        let kind = nextKind(for: phone)
        // A phone sometimes signs again over a challenge that it has used.
        let reused = !isHonest && random.number(0...5) == 0 ? phone.lastChallenge : nil
        guard let challenge = try reused ?? freshChallenge() else { return nil }
        let isAndroid = phone.app.platform == .android
        var singleUse = Exchange.SingleUse(counter: phone.app.nextCounter)
        func message(_ bytes: Data, signed: String?) -> Message {
            Message(
                exchange: Exchange(kind: kind, instance: id, singleUse: singleUse, isAndroid: isAndroid), bytes: bytes,
                signed: signed)
        }
        func toBackend(_ path: String, _ fields: [String: String?], signed: String?) throws -> Message {
            let target = [
                "method": Self.request.method, "url": Self.request.url, "body_sha256": sha256(Data()).base64URL,
            ]
            let body = try JSON.encode(fields.merging(target) { $1 })
            return message(
                PlainClient.request("POST", path, headers: ["Authorization: Bearer \(adminKey)"], body: body),
                signed: signed)
        }
        switch kind {
        case .register, .renew:
            singleUse.challenge = String(challenge.suffix(16))
            phone.lastChallenge = challenge
            let request = try phone.app.grantRequest(
                kind, challenge: challenge, withFreshFacts: random.number(0...3) == 0)
            return message(request.bytes, signed: request.body.text)
        case .assertion:
            let jti = String(random.next())
            if isAndroid { singleUse.assertionID = jti }
            let assertion = try phone.app.assertion(for: Self.request, challenge: challenge, id: jti)
            return try toBackend("/v1/verify/assertion", ["assertion": assertion], signed: isAndroid ? assertion : nil)
        case .ownAssertion:
            let hash = Data(count: 32)
            let assertion = try phone.app.ownAssertion(clientDataHash: hash)
            return try toBackend(
                "/v1/assertions",
                ["instance_id": id, "client_data_hash": hash.base64URL, "assertion": assertion.base64URL],
                signed: nil)
        case .proof:
            let jti = String(random.next())
            singleUse = Exchange.SingleUse(proof: jti)
            let proof = try Self.request.proof(by: phone.app.authKey!, token: phone.token ?? "", id: jti)
            return try toBackend("/v1/verify/proof", ["token": phone.token, "proof": proof], signed: proof)
        case .token:
            return try Self.check(phone.token, of: id)
        case .revoke, .lookUp:
            return Self.admin(kind, of: id)
        }
    }

    private mutating func freshChallenge() throws -> String? {
        guard let reply = try? random.pick(clients).public.exchange(PlainClient.request("POST", Route.challenge)) else {
            if isHonest { throw TestFailure("An honest phone got no challenge.") }
            Thread.sleep(forTimeInterval: 0.02)
            return nil
        }
        return try JSONValue(parsing: reply.body)["challenge"]?.text
    }
}
