import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkStorage
import HallmarkTestSupport
import HallmarkWire
import Testing

/// A storage engine. Every test below runs on each.
enum Engine: CaseIterable {
    case sqlite

    /// Opens the test's database, as one more replica would.
    func open(in folder: TemporaryFolder) throws -> any Store { try SQLiteStore(path: folder["db"]) }
}

let time = Date(timeIntervalSince1970: 1_800_000_000)

func admission(_ instance: Int = 1, counter: UInt32, challenge: Int, enrolling: Bool = false) -> Admission {
    let enrolment = Enrolment(
        appID: appID, publicKey: Data([4, 0, 1]), authKey: Data([4, 2]), account: "'; DROP TABLE instances; -- é",
        environment: .development, category: .development, certifiedOSVersion: "26.1",
        chainKeyHashes: [sha256(Data([1])), sha256(Data([2]))], hasValidReceipt: true, time: time)
    let device = Device(model: "iPhone17,1", os: nil, osVersion: "26.\(counter)", osBuild: "", appVersion: "1.0")
    return Admission(
        instanceID: InstanceID(keyID: "\(instance)".bytes),
        challenge: Challenge(nonce: "\(challenge)".bytes, issuedAt: time.unixSeconds + Int64(challenge)),
        counter: counter,
        report: Report(
            device: device, signals: counter % 2 == 0 ? [] : ["a", "b"], category: nil, time: time + Double(challenge)),
        enrolment: enrolling ? enrolment : nil, receipt: enrolling ? Data([0x30, 0]) : nil)
}

extension Admission.Outcome {
    var isAdmitted: Bool { if case .admitted = self { true } else { false } }
}

struct StoreContractTests {
    let folder = try! TemporaryFolder()

    @Test(arguments: Engine.allCases)
    func whatWasAdmittedIsReadBackWholeAfterReopening(engine: Engine) async throws {
        let store = try engine.open(in: folder)
        let (first, second) = (
            admission(counter: 1, challenge: 1, enrolling: true), admission(counter: .max, challenge: 2)
        )
        #expect(try await store.instance(first.instanceID) == nil)
        #expect(try await store.admit(first).isAdmitted)
        #expect(try await store.instance(first.instanceID)?.lastReport == first.report)
        #expect(try await store.admit(second).isAdmitted)
        await store.close()

        let expected = Instance(
            id: first.instanceID, enrolment: try #require(first.enrolment),
            counters: CounterWindow(highest: .max, seenBelow: 0),
            lastReport: second.report)
        #expect(try await engine.open(in: folder).instance(first.instanceID) == expected)
        await #expect(throws: StoreError.self) { try await store.admit(second) }
        await #expect(throws: StoreError.self) { try await store.ping() }
    }

    @Test(arguments: Engine.allCases)
    func itAgreesWithAPlainModel(engine: Engine) async throws {
        let store = try engine.open(in: folder)
        var random = SeededRandom(seed: 1)
        var model: [Int: (counters: Set<UInt32>, challenges: Set<Int>)] = [:]
        var reasons = Set<String>()
        for _ in 0..<1500 {
            let (id, counter, challenge) = (random.number(0...30), UInt32(random.number(0...40)), random.number(0...40))
            let enrolling = random.number(0...4) == 0
            let expected: Admission.Outcome? =
                switch model[id] {
                case nil: enrolling ? (counter == 0 ? .replayed : nil) : .unknownInstance
                case _? where enrolling: .alreadyEnrolled
                case let known? where known.challenges.contains(challenge): .challengeUsed
                case let known?: known.counters.contains(counter) ? .replayed : nil
                }
            let outcome = try await store.admit(
                admission(id, counter: counter, challenge: challenge, enrolling: enrolling))
            #expect(expected.map { outcome == $0 } ?? outcome.isAdmitted)
            reasons.insert(String(describing: expected))
            guard expected == nil else { continue }
            model[id, default: (Set(0...counter), [])].counters.insert(counter)
            model[id]?.challenges.insert(challenge)
        }
        #expect(reasons.count == 5)
    }

    @Test(arguments: Engine.allCases)
    func ofRacingCopiesOnTwoReplicasExactlyOneIsAdmitted(engine: Engine) async throws {
        let replicas = try [engine.open(in: folder), engine.open(in: folder)]
        func winners(_ make: (Int) -> Admission) async throws -> Int {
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
    func replicasThatStartTogetherAgreeOnOneDeployment(engine: Engine) async throws {
        let deployments = try await withThrowingTaskGroup(of: Deployment.self) { group in
            for number in 0..<6 {
                let key = SealedSigningKey(id: "\(number)", sealed: Data([1]), createdAt: time)
                group.addTask {
                    try await blocking { try engine.open(in: folder) }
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
        let store = try engine.open(in: folder)
        for number in 1...10 {
            _ = try await store.admit(admission(counter: UInt32(number), challenge: number, enrolling: number == 1))
        }
        for expected in [3, 2, 0] {
            #expect(try await store.forgetChallenges(issuedBefore: time + 6, limit: 3) == expected)
        }
        #expect(try await store.admit(admission(counter: 20, challenge: 6)) == .challengeUsed)
        #expect(try await store.admit(admission(counter: 5, challenge: 5)) == .replayed)
    }
}
