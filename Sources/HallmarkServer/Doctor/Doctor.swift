package import Foundation
import HallmarkApple
import HallmarkCore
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

    let settings: Settings
    let roots: TrustRoots
    let now: Date

    /// This code was written after this time, so a clock that reads earlier is wrong.
    private static let earliestTime = Date(timeIntervalSince1970: 1_796_000_000)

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
