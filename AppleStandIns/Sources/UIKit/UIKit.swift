import Foundation

// The declarations of Apple's UIKit that the SDK uses. `shared` is left out on purpose: extensions may not name it.

@MainActor open class UIApplication {
    public enum State: Int, Sendable { case active, inactive, background }

    nonisolated public static let didBecomeActiveNotification = NSNotification.Name(
        "UIApplicationDidBecomeActiveNotification")
    nonisolated public static let didEnterBackgroundNotification = NSNotification.Name(
        "UIApplicationDidEnterBackgroundNotification")

    open var applicationState: State { StandInSystem.state ?? .background }

    /// Classes get this from NSObject.
    public static func value(forKey key: String) -> Any? {
        precondition(key == "sharedApplication")
        return StandInSystem.state == nil ? nil : UIApplication()
    }
}

// Foundation has this on Apple's systems, except macOS.
extension ProcessInfo {
    public func performExpiringActivity(withReason reason: String, using block: @escaping @Sendable (Bool) -> Void) {
        let id = UUID()
        StandInSystem.lock.withLock { StandInSystem.activities[id] = block }
        Thread.detachNewThread {
            block(false)
            StandInSystem.lock.withLock { StandInSystem.activities[id] = nil }
        }
    }
}

/// Not Apple's: the state behind the declarations above.
public enum StandInSystem {
    /// Nil before the app has launched.
    @MainActor public static var state: UIApplication.State?

    fileprivate static let lock = NSLock()
    nonisolated(unsafe) fileprivate static var activities: [UUID: @Sendable (Bool) -> Void] = [:]

    public static var activityCount: Int { lock.withLock { activities.count } }

    public static func expireActivities() { for block in lock.withLock({ Array(activities.values) }) { block(true) } }
}
