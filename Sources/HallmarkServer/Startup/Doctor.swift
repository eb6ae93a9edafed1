package import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkDeviceCheck
import HallmarkHTTP
import HallmarkStorage
package import HallmarkVerifier

/// Looks for what would stop a deployment from working. It changes nothing, and makes no database.
package struct Doctor: Sendable {
    package struct Check: Sendable, Encodable {
        package enum Status: String, Sendable, Encodable { case ok, warning, fault }

        package let subject: String
        package let status: Status
        /// The detail of a warning or a fault ends with the fix.
        package let detail: String

        package init(_ subject: String, _ status: Status, _ detail: String) {
            self.subject = subject
            self.status = status
            self.detail = detail
        }
    }

    private let settings: Settings
    private let roots: TrustRoots
    private let now: Date

    /// This code was written after this time, so a clock that reads earlier is wrong.
    private static let earliestTime = Date(timeIntervalSince1970: 1_796_000_000)

    private static let hiddenFailovers = Check(
        "failover", .warning,
        "PostgreSQL does not show this user its write-ahead log's position, so a failover that loses commits goes "
            + "unnoticed. Grant the functions that docs/guides/operate.md lists, or use only failovers that lose nothing."
    )

    package init(settings: Settings, roots: TrustRoots, now: Date = Date()) {
        self.settings = settings
        self.roots = roots
        self.now = now
    }

    package func examine(contactingApple: Bool) async -> [Check] {
        let (database, found) = await checkDatabase()
        let (key, appleTime) = await checkAppleKey(contactingApple: contactingApple)
        let source = settings.rules.statusListSource(under: roots)
        let statusList = Self.checkStatusList(from: source, stored: found?.statusList, at: now)
        let clock = checkClock(lastWrite: found?.lastWrite, appleTime: appleTime)
        let signing = await Self.checkSigning(settings: settings, roots: roots, deployment: found?.deployment, at: now)
        return checkSettings() + database + signing + statusList + [key, clock]
    }

    private func checkSettings() -> [Check] {
        do { _ = try settings.tlsIdentity() } catch { return [Check("settings", .fault, "\(error)")] }
        let rules = settings.rules
        let warnings: [(Bool, String)] = [
            (
                rules.urls.isEmpty,
                "url is not set, so only an app that knows the service as \(settings.defaultURL) can enrol. Set url."
            ),
            (
                roots.testRootFingerprint == nil && rules.urls.first?.text.lowercased().hasPrefix("http:") == true,
                "url is plain HTTP, which iOS refuses by default. Put a TLS proxy in front, and set url to its address."
            ),
            (
                settings.privateListen.host != "localhost"
                    && IPAddress(settings.privateListen.host)?.isLoopback != true,
                "private_listen is open to other machines. Make sure that the internet is not among them."
            ),
        ]
        let found = (warnings.filter(\.0).map(\.1) + settings.warnings).map { Check("settings", .warning, $0) }
        return found.isEmpty
            ? [Check("settings", .ok, "They name \(rules.appIDs.joined(separator: ", ")).")] : found
    }

    private func checkDatabase() async -> (checks: [Check], found: DatabaseInfo?) {
        do {
            let storage = Storage(settings)
            try storage.requireFreeSpace()
            guard let found = try storage.examine() else {
                return (
                    [
                        Check(
                            "database", .warning,
                            "\(storage.name) holds none yet. The first start makes one; if it has started, check the settings."
                        )
                    ], nil
                )
            }
            guard !found.deployment.hasMoved else {
                return ([Check("database", .fault, "It has been moved to PostgreSQL. Set database.")], nil)
            }
            try KeyringSettings(secrets: storage.secrets(), roots: roots).requireOpens(found.deployment)
            let migration = found.needsMigration ? " The next start will migrate it, so back it up first." : ""
            return (
                [
                    Check(
                        "database", found.needsMigration ? .warning : .ok,
                        "\(storage.name) opens with the master secret.\(migration)")
                ] + Self.checkUpgrade(of: found.deployment, rules: settings.rules)
                    + (found.hidesFailovers ? [Self.hiddenFailovers] : [])
                    + Self.checkPolicy(found.policySource, rules: settings.rules), found
            )
        } catch {
            return ([Check("database", .fault, "\(error)")], nil)
        }
    }

    private func checkAppleKey(contactingApple: Bool) async -> (check: Check, appleTime: Date?) {
        func check(_ status: Check.Status, _ detail: String) -> Check { Check("Apple key", status, detail) }
        guard let client = settings.rules.apple.client(clock: { now }) else {
            return (
                check(
                    contactingApple ? .fault : .warning,
                    "None is set, so there is no DeviceCheck and no risk metric. Set apple to have them."), nil
            )
        }
        do { try settings.requireStandInOnlyUnderTestRoot(roots) } catch { return (check(.fault, "\(error)"), nil) }
        guard contactingApple else {
            return (check(.ok, "It is a P-256 key. --contact-apple asks whether Apple accepts it."), nil)
        }
        do {
            // No phone is needed: if Apple refuses the device token, it has accepted the key.
            try await client.validate(deviceToken: Data(count: 32))
            return (
                check(.fault, "A made-up device token passed, so whatever answered is not Apple. Check any proxy."), nil
            )
        } catch {
            let failure = error as? DeviceCheckError
            let isAccepted = failure?.cause == .badDeviceToken
            return (
                isAccepted
                    ? check(.ok, "Apple refused a made-up device token, and not the key.")
                    : check(
                        [.outage, .throttled].contains(failure?.cause) ? .warning : .fault,
                        failure?.reason ?? "\(error)"), failure?.appleTime
            )
        }
    }

    private func checkClock(lastWrite: Date?, appleTime: Date?) -> Check {
        func fault(_ cause: String) -> Check {
            Check(
                "clock", .fault,
                "It says \(now.rfc3339), \(cause). Turn on time synchronisation, as with `timedatectl set-ntp true`.")
        }
        if now < Self.earliestTime { return fault("which is before this release was made") }
        if let appleTime, abs(now.timeIntervalSince(appleTime)) > max(settings.rules.clockSkew, 10) {
            return fault("but Apple's says \(appleTime.rfc3339)")
        }
        if let lastWrite, lastWrite > now + 60 { return fault("but the database was written at \(lastWrite.rfc3339)") }
        return Check(
            "clock", .ok,
            appleTime == nil
                ? "Nothing here contradicts \(now.rfc3339). It was not compared with Apple's."
                : "It agrees with Apple's.")
    }
}
