import Foundation
import HallmarkWire

/// What policy allows each instance at one guard.
package struct GuardLimits: Sendable {
    let guardName: String
    let quota: Quota?
    /// In seconds.
    let minimumAge: Int?

    func requireOldEnough(_ instance: Instance, at now: Date) throws(Problem) {
        guard let minimumAge, instance.age(at: now) < minimumAge else { return }
        throw .tooNew
    }

    /// Counts an accepted request, unless a limit refuses it.
    func admit(_ instance: inout Instance, at now: Date) throws(Problem) {
        try requireOldEnough(instance, at: now)
        guard let quota else { return }
        instance.state.usage.quotas[guardName] = try quota.taking(from: instance.state.usage.quotas[guardName], at: now)
    }
}

/// A period starts with the first request after the previous period has ended.
struct Quota: Sendable, Equatable {
    let requests: Int
    let seconds: Int64

    /// Nil if the window's period has ended.
    func current(_ window: QuotaWindow?, at time: Int64) -> QuotaWindow? {
        window.flatMap { abs(time - $0.startedAt) < seconds ? $0 : nil }
    }

    func taking(from window: QuotaWindow?, at now: Date) throws(Problem) -> QuotaWindow {
        var taken = current(window, at: now.unixSeconds) ?? QuotaWindow(startedAt: now.unixSeconds, used: 0)
        guard taken.used < requests else {
            throw .rateLimited(
                "This instance has used its quota at this guard.",
                retryAfter: Int(taken.startedAt + seconds - now.unixSeconds))
        }
        taken.used += 1
        return taken
    }
}

extension Problem {
    static let tooNew = Problem(.tooNew, "This guard does not accept an instance that is this new. Try again later.")
}
