public import Foundation
public import HallmarkWire

/// Small named values that outlive the process. Names are safe as file names.
public protocol ClientStorage: Sendable {
    /// Returns nil only for a value that surely does not exist. If that cannot be told, as on a locked phone, throw.
    func read(_ name: String) throws -> Data?
    /// Replaces a value whole, or with nil deletes it.
    func write(_ value: Data?, to name: String) throws
}

/// Where the remote configuration comes from. The SDK caches it, and keeps the last one while this fails.
public protocol ConfigurationProvider: Sendable {
    /// Fetches the configuration for this OS and app version.
    func configuration() async throws -> RemoteConfiguration
}

/// The app's comings and goings.
public protocol AppLifecycle: Sendable {
    /// Whether refreshing is allowed.
    var isInForeground: Bool { get }
    /// Calls `onChange` whenever ``isInForeground`` may have changed, for as long as the process lives.
    func observe(_ onChange: @escaping @Sendable () async -> Void)
    /// Asks the system not to suspend the app until the returned function is called.
    /// Calls `onExpiry` if the system is about to suspend it anyway.
    func beginActivity(onExpiry: @escaping @Sendable () -> Void) -> @Sendable () -> Void
}

/// For processes with no UIKit app, whose state never changes.
struct FixedLifecycle: AppLifecycle {
    let isInForeground: Bool

    func observe(_ onChange: @escaping @Sendable () async -> Void) {}

    func beginActivity(onExpiry: @escaping @Sendable () -> Void) -> @Sendable () -> Void { {} }
}
