import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// A row of `instances`, joined to its rows of `instance_platforms` and `instance_states`. Its statements and its decoding all come from one
/// list of columns, so a column that a later release adds to any of them changes nothing here.
struct InstanceRow {
    // swift-format-ignore: AlwaysUseLowerCamelCase
    /// Each case is spelt as its column is. Its raw value is its position in a selected row.
    enum Column: Int, CodingKey, CaseIterable {
        case id, app_id, public_key, environment, chain_key_hashes, enrolled_at, auth_key, attested_category
        case certified_os_version, contradicted_certificate, has_bad_receipt
        case highest_counter, seen_below
        case last_seen_at, hour_started_at, assertions_in_hour, largest_jump, jumped_at
        case model, os, os_version, os_build, app_version, signals, category, reported_at
        case first_model, highest_os_version, granted_at
        case account
        case risk_metric, risk_measured_at, revoked_at, refusal_code, refusal_detail, refusal_place, refused_at
        case platform, attributes
    }

    /// The later columns start as null, and have statements of their own.
    private static let inserted = columns(from: .id, through: .account)
    /// The columns that an admission changes, except the account.
    private static let updated = columns(from: .highest_counter, through: .granted_at)

    private static let accountInstances = """
        CASE WHEN vouched_at >= enrolled_at THEN (SELECT count(*) FROM (\(vouchedIDs(of: "instances.account"))) AS vouched)
        ELSE 0 END
        """
    private static let afterColumns = Column.allCases.count

    static let selectByID = select(where: "id = ?")
    static let selectPage = select(where: "id > ? ORDER BY id LIMIT ?")
    static let selectPageOfAccount = select(where: "account = ? AND id > ? ORDER BY id LIMIT ?")
    static let selectPageWithStatusEntries = select(
        where: """
            id IN (SELECT DISTINCT instance_id FROM status_entries WHERE instance_id > ? ORDER BY instance_id LIMIT ?)
            ORDER BY id
            """)
    static let selectVouchedIDs = SQL(builtOnce: vouchedIDs(of: "?"))
    static let insert = SQL(
        builtOnce: "INSERT INTO instances (\(list(inserted))) VALUES \(SQL.placeholders(count: inserted.count))")
    static let update = SQL(builtOnce: "UPDATE instances SET \(list(updated, suffix: " = ?")) WHERE id = ?")

    static func insertValues(of instance: Instance) -> [any SQLConvertible] {
        inserted.map { instance.value(of: $0) }
    }

    static func updateValues(of instance: Instance) -> [any SQLConvertible] {
        updated.map { instance.value(of: $0) } + [instance.id]
    }

    private static func columns(from first: Column, through last: Column) -> [Column] {
        Array(Column.allCases[first.rawValue...last.rawValue])
    }

    private static func list(_ columns: [Column], suffix: String = "") -> String {
        columns.map { $0.stringValue + suffix }.joined(separator: ", ")
    }

    /// This starts from `vouched_account`, because any number of instances can claim an account.
    ///
    /// The previous release leaves the state behind when it deletes or unlinks an instance. So a state counts only if
    /// the instance still has that account, and has not enrolled again since.
    private static func vouchedIDs(of account: String) -> String {
        """
        SELECT state.instance_id FROM instance_states AS state WHERE state.vouched_account = \(account)
            AND state.vouched_account = (SELECT other.account FROM instances AS other
                WHERE other.id = state.instance_id AND other.enrolled_at <= state.vouched_at)
        LIMIT \(Account.countLimit)
        """
    }

    private static func select(where condition: String) -> SQL {
        SQL(
            builtOnce: """
                SELECT \(list(Column.allCases)), \(accountInstances), \(StateRow.columns.joined(separator: ", "))
                FROM instances LEFT JOIN instance_platforms ON instance_platforms.instance_id = id
                    LEFT JOIN instance_states ON instance_states.instance_id = id
                WHERE \(condition)
                """)
    }

    private let row: Row

    /// `row` must come from one of the selects above.
    init(_ row: Row) { self.row = row }

    func instance() throws -> Instance {
        let counters = try CounterWindow(
            highest: read(.highest_counter), seenBelow: UInt64(bitPattern: read(.seen_below)))
        var instance = try Instance(id: read(.id), enrolment: enrolment(), counters: counters, activity: activity())
        instance.account = try read(.account)
        instance.lastReport = try report()
        instance.grantedAt = try read(.granted_at)
        instance.revokedAt = try read(.revoked_at)
        instance.accountInstances = try row.value(at: Self.afterColumns)
        instance.state = try StateRow.state(in: row, at: Self.afterColumns + 1)
        if instance.accountInstances == 0 { instance.state.vouchedAt = nil }
        if has(.first_model) {
            instance.baseline = try Baseline(model: read(.first_model), osVersion: read(.highest_os_version))
        }
        if has(.refusal_code) {
            instance.lastRefusal = try RecordedRefusal(
                code: read(.refusal_code), detail: read(.refusal_detail), place: read(.refusal_place),
                time: read(.refused_at))
        }
        return instance
    }

    private func enrolment() throws -> Enrolment {
        var enrolment = try Enrolment(
            appID: read(.app_id), publicKey: read(.public_key),
            chainKeyHashes: Self.hashes(in: read(.chain_key_hashes)),
            time: read(.enrolled_at), attributes: attributes())
        enrolment.authKey = try read(.auth_key)
        return enrolment
    }

    private func attributes() throws -> PlatformAttributes {
        guard has(.platform) else { return .apple(try appleAttributes()) }
        return try PlatformRow(platform: read(.platform), attributes: read(.attributes)).decoded()
    }

    /// Only this type knows that some of the table's columns are Apple's.
    private func appleAttributes() throws -> AppleAttributes {
        var attributes = try AppleAttributes(environment: read(.environment))
        attributes.category = try read(.attested_category)
        attributes.certifiedOSVersion = try read(.certified_os_version)
        attributes.contradictedCertificate = try read(.contradicted_certificate)
        attributes.hasBadReceipt = try read(.has_bad_receipt)
        if has(.risk_metric) {
            attributes.riskMetric = try RiskMetric(keys: read(.risk_metric), time: read(.risk_measured_at))
        }
        return attributes
    }

    private func activity() throws -> Activity {
        var activity = try Activity(lastSeenAt: read(.last_seen_at))
        activity.hourStartedAt = try read(.hour_started_at)
        activity.assertionsInHour = try read(.assertions_in_hour)
        activity.largestJump = try read(.largest_jump)
        activity.jumpedAt = try read(.jumped_at)
        return activity
    }

    private func report() throws -> Report? {
        guard has(.model) else { return nil }
        let device = try Device(
            model: read(.model), os: read(.os), osVersion: read(.os_version), osBuild: read(.os_build),
            appVersion: read(.app_version))
        let signals: String = try read(.signals)
        return try Report(
            device: device, signals: signals.split(separator: ",").map(String.init),
            build: has(.platform) ? .android : .apple(category: read(.category)), time: read(.reported_at))
    }

    private func has(_ column: Column) -> Bool { !row.isNull(at: column.rawValue) }

    private func read<Value: SQLConvertible>(_ column: Column) throws -> Value { try row.value(at: column.rawValue) }

    private static func hashes(in joined: Data) -> [Data] {
        stride(from: joined.startIndex, to: joined.endIndex, by: 32).map { joined[$0..<min($0 + 32, joined.endIndex)] }
    }
}

extension Instance {
    /// Another platform's instance has neutral values in Apple's columns, and nothing reads them.
    private var apple: AppleAttributes { enrolment.attributes.apple ?? AppleAttributes(environment: .production) }

    private var latestCategory: ValidationCategory? {
        switch lastReport?.build {
        case .apple(let category): category
        case .android, nil: nil
        }
    }

    fileprivate func value(of column: InstanceRow.Column) -> SQLValue {
        switch column {
        case .id: id.sqlValue
        case .app_id: enrolment.appID.sqlValue
        case .public_key: enrolment.publicKey.sqlValue
        case .environment: apple.environment.sqlValue
        case .chain_key_hashes: Data(enrolment.chainKeyHashes.joined()).sqlValue
        case .enrolled_at: enrolment.time.sqlValue
        case .auth_key: enrolment.authKey.sqlValue
        case .attested_category: apple.category.sqlValue
        case .certified_os_version: apple.certifiedOSVersion.sqlValue
        case .contradicted_certificate: apple.contradictedCertificate.sqlValue
        case .has_bad_receipt: apple.hasBadReceipt.sqlValue
        case .highest_counter: counters.highest.sqlValue
        case .seen_below: Int64(bitPattern: counters.seenBelow).sqlValue
        case .last_seen_at: activity.lastSeenAt.sqlValue
        case .hour_started_at: activity.hourStartedAt.sqlValue
        case .assertions_in_hour: activity.assertionsInHour.sqlValue
        case .largest_jump: activity.largestJump.sqlValue
        case .jumped_at: activity.jumpedAt.sqlValue
        case .model: (lastReport?.device.model).sqlValue
        case .os: (lastReport?.device.os).sqlValue
        case .os_version: (lastReport?.device.osVersion).sqlValue
        case .os_build: (lastReport?.device.osBuild).sqlValue
        case .app_version: (lastReport?.device.appVersion).sqlValue
        // A signal's name cannot hold a comma.
        case .signals: (lastReport?.signals.joined(separator: ",")).sqlValue
        case .category: latestCategory.sqlValue
        case .reported_at: (lastReport?.time).sqlValue
        case .first_model: (baseline?.model).sqlValue
        case .highest_os_version: (baseline?.osVersion).sqlValue
        case .granted_at: grantedAt.sqlValue
        case .account: account.sqlValue
        case .risk_metric: (apple.riskMetric?.keys).sqlValue
        case .risk_measured_at: (apple.riskMetric?.time).sqlValue
        case .revoked_at: revokedAt.sqlValue
        case .refusal_code: (lastRefusal?.code).sqlValue
        case .refusal_detail: (lastRefusal?.detail).sqlValue
        case .refusal_place: (lastRefusal?.place).sqlValue
        case .refused_at: (lastRefusal?.time).sqlValue
        // `PlatformRow` writes these.
        case .platform, .attributes: String?.none.sqlValue
        }
    }
}
