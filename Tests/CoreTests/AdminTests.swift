import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkEmulator
import HallmarkServer
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkTesting
import Testing

struct AdminTests {
    let harness: Harness
    var admin: AdminComponents { harness.admin }

    init() async throws { harness = try await Harness.guarded() }

    @Test func everyChangeIsRecordedWithItsKeyAndTime() async throws {
        var app = try await harness.enrolled()
        _ = try await harness.submit(assertionBy: &app, account: "a")
        let (key, start, name) = (
            try await admin.keys.createKey(KeyRequest(name: "ops", role: .admin)), harness.clock.now,
            app.instanceID.keyHash
        )
        let ops = harness.service.admin(
            as: try await harness.service.apiKeys.caller(holding: key.secret, needing: .admin, sentAs: ""))
        harness.clock.advance(60)
        _ = try await ops.policy.apply(policy: "{ }".bytes, replacing: 0, force: false, note: "why")
        _ = try await ops.policy.rollBack(to: nil, force: false)
        for _ in 0..<2 {
            _ = try await (
                ops.instances.untie(instanceNamed: name), ops.instances.revoke(instanceNamed: name),
                ops.instances.delete(instanceNamed: name)
            )
        }
        _ = try await ops.keys.revokeKey(id: key.id)

        let trail = try await admin.session.auditTrail(before: .max, limit: 50).reversed()
        #expect(
            trail.map { "\($0.action) \($0.subject)" } == [
                "create admin key ops (\(key.id))", "apply policy version 1: why",
                "apply policy version 2: rollback to version 0",
                "untie instance \(name)", "revoke instance \(name)", "delete instance \(name)",
                "revoke key ops (\(key.id))",
            ])
        #expect(trail.dropFirst().allSatisfy { $0.actor == "ops (\(key.id))" && $0.time == start + 60 })
        #expect(
            await problem {
                try await harness.service.apiKeys.caller(holding: key.secret, needing: .admin, sentAs: "")
            }?.code
                == .unauthorized)
        #expect(try !(harness.folder.read("db") + harness.folder.read("db-wal")).contains(#require(key.secret).bytes))
    }

    @Test func historyKeepsEachVersionAsWrittenAndAStaleEditIsRefused() async throws {
        let first = "// launch\r\n{ minimum_app_version: '2' }"
        try await harness.setPolicy(first)
        try await harness.setPolicy("{}")
        #expect(
            await problem { try await admin.policy.apply(policy: "{}".bytes, replacing: 1, force: false, note: "") }?
                .code
                == .policyChanged)
        #expect(await problem { try await admin.policy.rollBack(to: 9, force: false) }?.code == .notFound)
        #expect(
            await problem { try await admin.policy.rollBack(to: 1, replacing: 1, force: false) }?.code == .policyChanged
        )
        #expect(try await admin.policy.rollBack(to: nil, force: false).version == 3)
        #expect(try await admin.policy.text().source == first)
        #expect(try await admin.policy.history(before: 3, limit: 5).map(\.version) == [2, 1])
    }

    @Test func ofAdminsWhoEditTheSameVersionOneWins() async throws {
        let codes = await withTaskGroup(of: ErrorCode?.self) { group in
            for _ in 0..<8 {
                group.addTask {
                    await problem {
                        try await admin.policy.apply(policy: "{}".bytes, replacing: 0, force: false, note: "")
                    }?
                    .code
                }
            }
            return await group.reduce(into: []) { $0.append($1) }
        }
        #expect(codes.count { $0 == nil } == 1 && codes.count { $0 == .policyChanged } == 7)
    }

    @Test func theFirstAdminKeyIsMadeOnceAmongReplicas() async throws {
        let replica = try await Harness(over: harness)
        let secret = try await harness.service.createFirstAdminKey()
        #expect(try await replica.service.createFirstAdminKey() == nil)
        harness.clock.advance(1)
        #expect(try await replica.service.apiKeys.caller(holding: secret, needing: .backend, sentAs: "").role == .admin)
        #expect(try await Harness { $0.adminKey = try! AdminKey(adminKey) }.service.createFirstAdminKey() == nil)
    }

    @Test func instancesAreListedInPages() async throws {
        var ids: [String] = []
        for _ in 0..<4 { ids.append(try await harness.enrolled(newApp()).instanceID.hex) }
        let first = try await admin.finder.search(InstanceSearch(), limit: 2)
        let second = try await admin.finder.search(InstanceSearch(), after: #require(first.next), limit: 2)
        #expect((first.instances + second.instances).map(\.id) == ids.sorted() && second.next == nil)
    }

    @Test func aPreviewChangesNothingAndForetellsWhatApplyingDoes() async throws {
        var idle = newApp(os: "15.0")
        try await harness.register(&idle).granted()
        harness.clock.advance(31 * 86_400)
        try await harness.setPolicy("{ minimum_app_version: '1' }")
        var apps = [
            newApp(model: "iPhone10,3", os: "16.7"), newApp(model: "iPhone10,3", os: "16.7"), newApp(os: "15.8"),
            newApp(os: "18.0"),
            newApp(os: "26.1"), newApp(os: "26.1", appVersion: "0.9"), newApp(os: "15.1"),
        ]
        for index in apps.indices { _ = try await harness.register(&apps[index]) }
        _ = try await admin.instances.revoke(instanceNamed: apps.removeLast().instanceID.hex)
        _ = try await harness.submit(attestationOf: newApp())
        let source = """
            { minimum_os_version: '16', guards: { proof: { mode: 'observe' } }, vulnerable_classes: [
              { id: 'rom', models: ['iPhone10,*', 'iPhnoe9,*'] }, { id: 'new', models: '*', introduced_in: 18, fixed_in: '18.1', grace_until: '2099-01-01' }] }
            """
        let preview = try await admin.policy.preview(policy: source.bytes, activeDays: 30)
        #expect((preview.devices, preview.unreported, preview.sampled, preview.policyVersion) == (7, 1, 1, 1))
        #expect(
            (preview.current.denied, preview.proposed.allowed, preview.proposed.flagged, preview.proposed.denied) == (
                1, 3, 1, 3
            ))
        #expect(
            (preview.newlyDenied, preview.toldToUpdate, preview.newlyAllowed, preview.deniedAfterGrace) == (
                3, 1, 1, 1
            ))
        func rows(_ groups: [Preview.Group]) -> [String] {
            groups.map { "\($0.rule ?? $0.name) \($0.devices) \($0.flagged) \($0.newlyDenied)" }
        }
        #expect(rows(preview.byFinding) == ["rom 2 0 2", "minimum_os_version 1 0 1", "new 1 1 0"])
        #expect(rows(preview.byModel) == ["iPhone10,3 2 0 2", "iPhone17,1 4 1 1"])
        #expect(rows(preview.byOS) == ["iOS 16.7 2 0 2", "iOS 15.8 1 0 1", "iOS 18.0 1 1 0"])
        #expect(
            preview.modeChanges == ["proof": "observe"]
                && Set(preview.examples) == Set(apps.prefix(3).map(\.instanceID.keyHash)))
        #expect(try await admin.policy.text().version == 1 && preview.idlePatterns == ["iphnoe9,*"])

        try await harness.setPolicy(source)
        var outcomes: [String] = []
        for index in apps.indices { outcomes.append(try await harness.renew(&apps[index]).outcome) }
        #expect(outcomes == ["device_blocked", "device_blocked", "update_required", "granted", "granted", "granted"])
    }

    @Test func aFleetTooLargeToReadIsSampledAndSaysSo() async throws {
        let enrolment = Enrolment(
            appID: appID, publicKey: Data(), chainKeyHashes: [], time: harness.clock.now,
            attributes: .apple(AppleAttributes(environment: .production)))
        _ = try await harness.store.take(
            (0..<4000).map {
                ImportedKey(
                    id: InstanceID(keyID: "\($0)".bytes), enrolment: enrolment, counter: 0, time: harness.clock.now)
            })
        let preview = try await admin.policy.preview(policy: "{}".bytes, activeDays: 30, sampleSize: 1000)
        #expect(preview.devices == 1000 && (3700...4300).contains(Double(preview.devices) / preview.sampled))
    }
}
