import Foundation
import HallmarkApple
import HallmarkDeviceCheck

extension Doctor {
    func checkAppleKey(contactingApple: Bool) async -> (check: Check, appleTime: Date?) {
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
}
