package import Foundation
import HallmarkCrypto
package import HallmarkWire

/// An instance as an operator sees it: what is stored, and what the service would say to it now.
package struct InstanceSummary: Sendable, Codable {
    package enum Status: String, Sendable, Codable {
        case allowed, flagged, denied, revoked, deleted
    }

    /// Who named the account. Any app can claim any account, so only a backend's word counts.
    package enum AccountSource: String, Sendable, Codable {
        case app, backend
    }

    package let id: String
    package let keyHash: String
    package var status: Status
    /// The reason, if all of its requests are refused.
    package var denial: Denial?
    package var findings: [Finding] = []
    package var lastRefusal: RecordedRefusal?
    package let counter: UInt32
    package let revokedAt: Date?
    package var deletedAt: Date?

    // A deleted instance has none of these.
    package var platform: Platform?
    package var android: AndroidSummary?
    package var appID: String?
    package var kind: TokenKind?
    package var account: String?
    package var accountSource: AccountSource?
    package var vouchedAt: Date?
    package var isRevokedByBan: Bool?
    /// What guards have accepted in the instance's current hour.
    package var requestsThisHour: Int?
    package var networksThisHour: Int?
    package var hasAuthKey: Bool?
    package var device: Device?
    package var certifiedOSVersion: String?
    package var riskMetric: Int?
    /// In hex, from the leaf to the root, as `leaked_keys` takes them.
    package var chainKeys: [String]?
    package var enrolledAt: Date?
    package var lastSeenAt: Date?
    package var grantedAt: Date?

    package struct Denial: Sendable, Codable {
        package let code: ErrorCode
        package let detail: String

        private enum CodingKeys: String, CodingKey { case code, detail }
    }

    private enum CodingKeys: String, CodingKey {
        case status, denial, findings, counter, kind, account, device, platform, android
        case id = "instance_id"
        case keyHash = "key_hash"
        case lastRefusal = "last_refusal"
        case revokedAt = "revoked_at"
        case deletedAt = "deleted_at"
        case appID = "app_id"
        case accountSource = "account_source"
        case vouchedAt = "vouched_at"
        case isRevokedByBan = "revoked_by_ban"
        case requestsThisHour = "requests_this_hour"
        case networksThisHour = "networks_this_hour"
        case hasAuthKey = "has_auth_key"
        case certifiedOSVersion = "certified_os_version"
        case riskMetric = "risk_metric"
        case chainKeys = "chain_keys"
        case enrolledAt = "enrolled_at"
        case lastSeenAt = "last_seen_at"
        case grantedAt = "granted_at"
    }

    init(_ instanceID: InstanceID, deleted tombstone: Tombstone) {
        id = instanceID.hex
        keyHash = instanceID.keyHash
        counter = tombstone.counter
        revokedAt = tombstone.revokedAt
        deletedAt = tombstone.deletedAt
        status = revokedAt == nil ? .deleted : .revoked
        denial =
            revokedAt == nil
            ? Denial(code: .unknownInstance, detail: "It has been deleted. The app will enrol a new key by itself.")
            : Denial(code: .revoked, detail: Problem.revoked.detail)
    }

    init(_ instance: Instance, under config: ConfigSnapshot, apps: AppRegistry, at now: Date) {
        let enrolment = instance.enrolment
        let result = config.policy.evaluate(instance, at: now)
        id = instance.id.hex
        keyHash = instance.id.keyHash
        counter = instance.counters.highest
        revokedAt = instance.revokedAt
        denial = Self.denial(of: instance, given: result, under: config, apps: apps)
        status = Self.status(of: instance, isDenied: denial != nil, flags: result.flags)
        findings = result.findings
        lastRefusal = instance.lastRefusal
        platform = enrolment.attributes.platform
        android = enrolment.attributes.android.map(AndroidSummary.init)
        appID = enrolment.appID
        kind = instance.kind
        account = instance.account
        if account != nil { accountSource = instance.isAccountVouched ? .backend : .app }
        vouchedAt = instance.state.vouchedAt
        if revokedAt != nil { isRevokedByBan = instance.state.isRevokedByBan }
        requestsThisHour = instance.state.usage.requests(at: now)
        networksThisHour = instance.state.usage.networkCount(at: now)
        hasAuthKey = enrolment.authKey != nil
        device = instance.lastReport?.device
        riskMetric = enrolment.attributes.apple?.riskMetric?.keys(at: now)
        certifiedOSVersion = enrolment.attributes.certifiedOSVersion
        chainKeys = enrolment.chainKeyHashes.map(\.hex)
        enrolledAt = enrolment.time
        lastSeenAt = instance.activity.lastSeenAt
        grantedAt = instance.grantedAt
    }

    func instanceID() throws -> InstanceID { try InstanceID(field: id, in: "The instance") }

    private static func status(of instance: Instance, isDenied: Bool, flags: [String]) -> Status {
        if instance.revokedAt != nil { return .revoked }
        if isDenied { return .denied }
        return flags.isEmpty ? .allowed : .flagged
    }

    private static func denial(
        of instance: Instance, given result: PolicyResult, under config: ConfigSnapshot, apps: AppRegistry
    ) -> Denial? {
        do { try instance.requireActive(under: config, apps: apps) } catch {
            let problem = Problem(error)
            let reason = problem.code == .leakedKey ? config.policy.leak(in: instance.enrolment) : nil
            return Denial(code: problem.code, detail: problem.detail + (reason.map { " The list says: \($0)." } ?? ""))
        }
        return result.denial.map { Denial(code: $0.code, detail: $0.detail) }
    }
}
