import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkServiceSupport
import HallmarkStorage
import HallmarkTestSupport
import HallmarkWire
import Testing

/// A storage engine. Every test below runs on each.
enum Engine: CaseIterable {
    case sqlite, postgresql

    /// Opens the test's database, as one more replica would.
    func open(in folder: TemporaryFolder) async throws -> any Store {
        if self == .postgresql, !PostgresServer.isInstalled { try Test.cancel("PostgreSQL is not installed.") }
        return try await blocking {
            try self == .sqlite
                ? SQLStore(path: folder["db"])
                : SQLStore(url: PostgresURL(PostgresServer.shared.get().database(folder.path))!)
        }
    }
}

let time = Date(timeIntervalSince1970: 1_800_000_000)

let account = "'; DROP TABLE instances; -- é"

/// A registration if `enrolling`, and otherwise a renewal.
func admission(_ instance: Int = 1, counter: UInt32, challenge: Int, enrolling: Bool = false) -> AdmissionWrite {
    var apple = AppleAttributes(environment: .development)
    (apple.category, apple.certifiedOSVersion, apple.contradictedCertificate) = (.development, "26.1", true)
    var attestation = Attestation(
        enrolment: Enrolment(
            appID: appID, publicKey: Data([4, 0, 1]), chainKeyHashes: [sha256(Data([1])), sha256(Data([2]))],
            time: time, attributes: .apple(apple)))
    attestation.enrolment.authKey = Data([4, 2])
    attestation.receipt = StoredReceipt(bytes: Data([0x30, 0]), expiresAt: time + 1e6)
    let now = time + Double(challenge)
    let device = Device(model: "iPhone17,1", os: nil, osVersion: "26.\(counter)", osBuild: "", appVersion: "1.0")
    let renewal = Renewal(
        challenge: Challenge(nonce: "\(challenge)".bytes, issuedAt: now.unixSeconds), counter: counter,
        report: Report(
            device: device, signals: counter % 2 == 0 ? [] : ["a", "b"], build: .apple(category: nil), time: now))
    return AdmissionWrite(
        enrolling ? .register(attestation, renewal, account: account) : .renew(renewal),
        of: InstanceID(keyID: "\(instance)".bytes), at: now, under: Policy())
}

extension AdmissionWrite {
    var enrolment: Enrolment? { admission.attestation?.enrolment }

    var report: Report? { if case .register(_, let renewal, _) = admission { renewal.report } else { nil } }
}

extension AdmissionWrite.Outcome {
    var instance: Instance? { if case .admitted(let instance, _) = self { instance } else { nil } }

    var isAdmitted: Bool { instance != nil }

    var name: String {
        switch self {
        case .admitted: "admitted"
        case .alreadyEnrolled: "already enrolled"
        case .refused(let problem): problem.code.rawValue
        }
    }
}

extension AdminStore {
    @discardableResult
    func apply(_ change: AdminChange) async throws -> Bool {
        try await apply(change, recording: AuditEntry(time: time, actor: "tester", action: "test", subject: "it"))
    }
}

struct StoreContractTests {
    let folder = try! TemporaryFolder()

    @Test(arguments: Engine.allCases)
    func whatWasAdmittedIsReadBackWholeAfterReopening(engine: Engine) async throws {
        let store = try await engine.open(in: folder)
        let first = admission(counter: 1, challenge: 1, enrolling: true)
        let second = admission(counter: .max, challenge: 2)
        #expect(try await store.instance(first.instanceID) == nil)
        #expect(try await store.admit(first).isAdmitted)
        #expect(try await store.instance(first.instanceID)?.lastReport == first.report)
        var expected = try #require(await store.admit(second).instance)
        #expect(
            expected.enrolment == first.enrolment && expected.counters == CounterWindow(highest: .max, seenBelow: 0))
        let refusal = RecordedRefusal(code: .revoked, detail: "why", place: "here", time: time)
        try await store.note(refusal, of: expected.id)
        try await store.apply(.revoke(expected.id))
        expected.lastRefusal = refusal
        expected.revokedAt = time
        await store.close()

        #expect(try await engine.open(in: folder).instance(first.instanceID) == expected)
        await #expect(throws: StoreError.self) { try await store.admit(second) }
        await #expect(throws: StoreError.self) { try await store.ping() }
    }

    @Test(arguments: Engine.allCases)
    func itAgreesWithAPlainModel(engine: Engine) async throws {
        let store = try await engine.open(in: folder)
        var random = SeededRandom(seed: 1)
        var model: [Int: (counters: Set<UInt32>, challenges: Set<Int>, isLive: Bool, isRevoked: Bool)] = [:]
        var reasons = Set<String>()
        for _ in 0..<1500 {
            let id = random.number(0...30)
            let counter = UInt32(random.number(0...40))
            let challenge = random.number(0...40)
            let request = admission(id, counter: counter, challenge: challenge, enrolling: random.number(0...4) == 0)
            var known = model[id] ?? ([0], [], false, false)
            let isEnrolling = request.enrolment != nil
            let expected =
                if known.isLive && isEnrolling {
                    "already enrolled"
                } else if known.isRevoked {
                    "revoked"
                } else if !known.isLive && !isEnrolling {
                    "unknown_instance"
                } else if known.challenges.contains(challenge) {
                    "challenge_used"
                } else if known.counters.contains(counter) {
                    "replayed"
                } else {
                    "admitted"
                }
            #expect(try await store.admit(request).name == expected)
            reasons.insert(expected)
            if expected == "admitted" {
                known.counters.formUnion(known.isLive ? counter...counter : 0...counter)
                known.challenges.insert(challenge)
                known.isLive = true
            }
            if random.number(0...100) == 0, try await store.apply(.revoke(request.instanceID)) {
                known.isRevoked = true
            }
            if random.number(0...20) == 0, try await store.apply(.delete(request.instanceID)) {
                known.counters = Set(0...(known.counters.max() ?? 0))
                known.isLive = false
            }
            model[id] = known
        }
        #expect(reasons.count == 6)
    }

    @Test(arguments: Engine.allCases)
    func ofRacingCopiesOnTwoReplicasExactlyOneIsAdmitted(engine: Engine) async throws {
        let replicas = try await [engine.open(in: folder), engine.open(in: folder)]
        func winners(_ make: (Int) -> AdmissionWrite) async throws -> Int {
            try await withThrowingTaskGroup(of: Bool.self) { group in
                for copy in 1...30 {
                    let admission = make(copy)
                    group.addTask { try await replicas[copy % 2].admit(admission).isAdmitted }
                }
                return try await group.reduce(0) { $0 + ($1 ? 1 : 0) }
            }
        }
        #expect(try await winners { admission(counter: UInt32($0), challenge: $0, enrolling: true) } == 1)
        #expect(try await winners { admission(counter: 100, challenge: 100 + $0) } == 1)
        #expect(try await winners { admission(counter: 200 + UInt32($0), challenge: 200) } == 1)
    }

    @Test(arguments: Engine.allCases)
    func aDigestIsSpentOnceAmongAdmissionsAndPlainSpends(engine: Engine) async throws {
        let replicas = try await [engine.open(in: folder), engine.open(in: folder)]
        let enrolled = admission(counter: 1, challenge: 1, enrolling: true)
        _ = try await replicas[0].admit(enrolled)
        let winners = try await withThrowingTaskGroup(of: Bool.self) { group in
            for copy in 0..<60 {
                let digest = sha256(Data([UInt8(copy % 5)]))
                let store = replicas[copy % 2]
                let write = AdmissionWrite(
                    .assertion(.digest(digest, until: time), account: nil), of: enrolled.instanceID, at: time,
                    under: Policy())
                group.addTask {
                    try await copy % 3 == 0 ? store.spend(digest, until: time) : store.admit(write).isAdmitted
                }
            }
            return try await group.reduce(0) { $0 + ($1 ? 1 : 0) }
        }
        #expect(winners == 5)
    }

    @Test(arguments: Engine.allCases)
    func replicasThatStartTogetherAgreeOnOneDeployment(engine: Engine) async throws {
        let deployments = try await withThrowingTaskGroup(of: Deployment.self) { group in
            for number in 0..<6 {
                let key = SealedSigningKey(id: "\(number)", sealed: Data([1]), signsFrom: time)
                group.addTask {
                    try await engine.open(in: folder)
                        .establish(Deployment(testRootFingerprint: "root \(number)", signingKeys: [key]))
                }
            }
            return try await group.reduce(into: []) { $0.append($1) }
        }
        #expect(deployments.allSatisfy { $0 == deployments[0] })
        #expect(deployments[0].signingKeys.map { "root \($0.id)" } == [deployments[0].testRootFingerprint])
    }

    @Test(arguments: Engine.allCases)
    func challengesAreForgottenInBoundedBatchesAndOnlyWhenOld(engine: Engine) async throws {
        let store = try await engine.open(in: folder)
        for number in 1...10 {
            _ = try await store.admit(admission(counter: UInt32(number), challenge: number, enrolling: number == 1))
        }
        for expected in [3, 2, 0] {
            #expect(try await store.deleteExpired(.spentChallenges, before: time + 6, limit: 3) == expected)
        }
        #expect(try await store.admit(admission(counter: 20, challenge: 6)).name == "challenge_used")
        #expect(try await store.admit(admission(counter: 5, challenge: 5)).name == "replayed")
    }

    @Test(arguments: Engine.allCases)
    func aDigestIsSpentOnceAmongReplicasUntilItIsForgotten(engine: Engine) async throws {
        let replicas = try await [engine.open(in: folder), engine.open(in: folder)]
        let winners = try await withThrowingTaskGroup(of: Bool.self) { group in
            for copy in 0..<40 {
                group.addTask { try await replicas[copy % 2].spend(sha256(Data([UInt8(copy % 5)])), until: time) }
            }
            return try await group.reduce(0) { $0 + ($1 ? 1 : 0) }
        }
        #expect(winners == 5)
        #expect(try await replicas[0].deleteExpired(.spentDigests, before: time, limit: 9) == 0)
        #expect(try await replicas[0].deleteExpired(.spentDigests, before: time + 1, limit: 3) == 3)
        await #expect(throws: StoreError.clockIsBehind) { try await replicas[1].spend(sha256(Data([0])), until: time) }
        #expect(try await replicas[1].spend(sha256(Data([9])), until: time + 1))
    }

    @Test(arguments: Engine.allCases)
    func replicasShareOneTimeWhichAJumpDoesNotMove(engine: Engine) async throws {
        let replicas = try await [engine.open(in: folder), engine.open(in: folder)]
        #expect(try await replicas[0].sharedTime() == nil)
        _ = try await replicas[0].admit(admission(counter: 1, challenge: 5, enrolling: true))
        #expect(try await replicas[1].sharedTime() == SharedTime(time: time + 5))
        _ = try await replicas[1].advanceSharedTime(now: time + 1e6, estimate: time + 7)
        #expect(try await replicas[0].sharedTime() == SharedTime(time: time + 7, disputedSince: time + 7))
        _ = try await replicas[0].advanceSharedTime(now: time + 9, estimate: time + 8)
        #expect(try await replicas[1].sharedTime() == SharedTime(time: time + 9))
    }

    @Test(arguments: Engine.allCases)
    func theFirstSharedTimeCountsInstancesThatSpendNoChallenge(engine: Engine) async throws {
        let store = try await engine.open(in: folder)
        let enrolled = admission(counter: 1, challenge: 1, enrolling: true)
        _ = try await store.admit(enrolled)
        let later = time + 90 * 86_400
        _ = try await store.admit(
            AdmissionWrite(.assertion(.counter(2), account: nil), of: enrolled.instanceID, at: later, under: Policy()))
        #expect(try await store.sharedTime() == SharedTime(time: later))
    }

    @Test(arguments: Engine.allCases)
    func racingAdminChangesAreNumberedAndAFailedOneLeavesNoEntry(engine: Engine) async throws {
        let replicas = try await [engine.open(in: folder), engine.open(in: folder)]
        try await withThrowingTaskGroup(of: Void.self) { group in
            for copy in 0..<12 {
                let key = AccessKey(hash: Data([UInt8(copy)]), name: "é?", role: .admin, createdAt: time)
                let record = PolicyRecord(version: 1, time: time, actor: "a", note: "")
                for change in [AdminChange.addKey(key, isFirst: true), .addPolicy(record, source: "{}"), .recordOnly] {
                    group.addTask { try await replicas[copy % 2].apply(change) }
                }
            }
            try await group.waitForAll()
        }
        let store = replicas[1]
        #expect(try await store.accessKeys().map(\.name) == ["é?"])
        #expect(try await (store.revision(), store.policySource(version: 1)) == (14, "{}"))
        _ = try await store.establish(Deployment(testRootFingerprint: nil, signingKeys: []))
        _ = try await store.apply(
            .startGeneration(2), recording: AuditEntry(time: Date(), actor: "", action: "restore", subject: ""))
        #expect(try await store.revision() == 2_000_015, "No revision from before a restore may come again.")
        #expect(
            try await store.auditTrail(matching: AuditFilter(), before: 14, limit: 3).map(\.number) == [13, 12, 11])
    }

    @Test(arguments: Engine.allCases)
    func dueReceiptsGoToOneReplicaEachAndLeasesToOneHolder(engine: Engine) async throws {
        let replicas = try await [engine.open(in: folder), engine.open(in: folder)]
        for number in 1...5 {
            _ = try await replicas[0].admit(admission(number, counter: 1, challenge: number, enrolling: true))
        }
        var taken: [DueReceipt] = []
        for second in 10...13 {
            let now = time + Double(second)
            async let (one, other) = (
                replicas[0].takeDueReceipts(limit: 2, at: now, until: now + 99),
                replicas[1].takeDueReceipts(limit: 2, at: now, until: now + 99)
            )
            async let leases = [
                replicas[0].take(.bits, as: "a", from: now, until: now + 1),
                replicas[1].take(.bits, as: "b", from: now, until: now + 1),
            ]
            taken += try await one + other
            #expect(try await leases.count { $0 } == 1 && taken.count == min(5, 2 * (second - 9)))
        }
        #expect(taken.map(\.instance.id) == (1...5).reversed().map { InstanceID(keyID: "\($0)".bytes) })
        var result = ReceiptResult(id: taken[0].instance.id, notBefore: time + 20, dueAt: nil)
        result.riskMetric = 7
        result.receipt = StoredReceipt(bytes: Data([1]), expiresAt: time)
        try await replicas[1].finish([result], at: time)
        _ = try await replicas[0].admit(admission(5, counter: 2, challenge: 86_400))
        let again = try await replicas[0].takeDueReceipts(limit: 1, at: time + 86_400, until: time + 86_500).first
        #expect(
            again?.receipt == result.receipt
                && again?.instance.enrolment.attributes.apple?.riskMetric == RiskMetric(keys: 7, time: time))
    }

    @Test(arguments: Engine.allCases)
    func idleInstancesLeaveTombstonesInBoundedBatchesAndAnImportHonoursThem(engine: Engine) async throws {
        let store = try await engine.open(in: folder)
        let requests = (1...6).map { admission($0, counter: 9, challenge: $0, enrolling: true) }
        for request in requests { _ = try await store.admit(request) }
        let first = try await store.deleteInstances(idleSince: time + 5, among: 4, after: Data(), at: time)
        let second = try await store.deleteInstances(
            idleSince: time + 5, among: 4, after: #require(first.last), at: time)
        #expect(first.deleted + second.deleted == 4 && second.last == nil)
        #expect(try await store.instances(after: Data(), account: account, limit: 9).count == 2)

        let keys = try [3, 12].map {
            try ImportedKey(
                id: requests[0].instanceID, enrolment: #require(requests[0].enrolment), counter: $0, time: time)
        }
        let outcomes = try await store.take([keys[0], keys[0], keys[1]])
        #expect(outcomes.map(\.after.instance?.counters.highest) == [9, 9, 12])
        #expect(outcomes.map(\.addsKey) == [true, false, false])
        #expect(try await store.deleteExpired(.tombstones, before: time + 1, limit: 9) == 3)
    }
}
