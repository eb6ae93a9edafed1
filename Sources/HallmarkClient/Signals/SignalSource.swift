import Foundation
import HallmarkWire

/// A detector of tampering. Its signals go to the backend with each renewal, and never block anything on the phone.
public protocol SignalSource: Sendable {
    /// Returns the names of the current signals, made of letters, digits and `_-.:`. It must return within two seconds.
    func signals() async -> [String]
    /// Calls `onChange` whenever the signals may have changed, which renews the token early. By default, never.
    func observe(_ onChange: @escaping @Sendable () async -> Void)
}

extension SignalSource {
    /// Never calls `onChange`.
    public func observe(_ onChange: @escaping @Sendable () async -> Void) {}
}

/// A source for a self-protection product that calls you back.
public final class ReportedSignals: SignalSource {
    private let state = Locked<(names: Set<String>, observers: [@Sendable () async -> Void])>(([], []))

    /// Makes a source with no signals.
    public init() {}

    /// Raises or clears a signal, from any thread.
    public func set(_ name: String, isRaised: Bool = true) {
        let observers = state.withLock { state in
            let hasChanged = isRaised ? state.names.insert(name).inserted : state.names.remove(name) != nil
            return hasChanged ? state.observers : []
        }
        Task { for observer in observers { await observer() } }
    }

    /// The signals that are raised.
    public func signals() -> [String] { state.withLock { Array($0.names) } }

    /// Calls `onChange` after each change.
    public func observe(_ onChange: @escaping @Sendable () async -> Void) {
        state.withLock { $0.observers.append(onChange) }
    }
}

/// Collects signals from every source. It skips slow sources and cleans names, so that no source can fail a renewal.
struct SignalCollector: Sendable {
    let sources: [any SignalSource]
    let clock: any ClientClock
    private let lastSent = Locked<[String]>([])

    init(sources: [any SignalSource], clock: any ClientClock) {
        self.sources = sources
        self.clock = clock
    }

    func collect() async -> [String] {
        let names = await withTaskGroup(of: [String].self) { group in
            for source in sources {
                group.addTask { (try? await clock.withTimeout(2, at: .request) { await source.signals() }) ?? [] }
            }
            var names: Set<String> = []
            for await found in group { names.formUnion(found.compactMap(\.asShortName)) }
            return names
        }
        return Array(names.sorted().prefix(Limits.signals))
    }

    func collectForSending() async -> [String] {
        let names = await collect()
        lastSent.withLock { $0 = names }
        return names
    }

    func differFromLastSent() async -> Bool { await collect() != lastSent.withLock { $0 } }

    func observe(_ onChange: @escaping @Sendable () async -> Void) {
        for source in sources { source.observe(onChange) }
    }
}

extension String {
    /// This string, shortened and cleaned so that the service accepts it as a signal or a code.
    var asShortName: String? {
        let scalars = unicodeScalars.prefix(Limits.signalName).map {
            AssertionText.isAllowedInSignal($0) ? Character($0) : "_"
        }
        return scalars.isEmpty ? nil : String(scalars)
    }
}
