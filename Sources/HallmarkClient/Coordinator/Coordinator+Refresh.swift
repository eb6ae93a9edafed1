import Foundation
import HallmarkWire

struct RefreshState {
    var isOn = false
    var isObserving = false
    var wasInForeground = false
    var cancelTimer: (@Sendable () -> Void)?
    /// The number of failed refreshes since the app last came to the foreground.
    var failures = 0
    /// The number of signal changes since the last renewal.
    var signalChanges = 0
}

/// Renews the token before it expires, in the foreground only. Jitter keeps instances from renewing all at once.
extension Coordinator {
    /// The minimum time between a grant and a renewal that a change of signals causes.
    private static let signalCooldown: TimeInterval = 60

    func start() async {
        refresh.isOn = true
        if !refresh.isObserving {
            refresh.isObserving = true
            dependencies.lifecycle.observe { [weak self] in await self?.lifecycleChanged() }
            dependencies.signals.observe { [weak self] in await self?.signalsChanged() }
        }
        await lifecycleChanged()
    }

    func stopRefreshing() {
        refresh.cancelTimer?()
        refresh = RefreshState(isObserving: refresh.isObserving)
    }

    func scheduleRefresh(after failure: HallmarkError?, _ configuration: RemoteConfiguration) {
        if failure == nil { refresh.failures = 0 }
        // A failure does not reset a running timer. Otherwise frequent failing calls would postpone the refresh
        // forever.
        if failure != nil, refresh.cancelTimer != nil { return }
        refresh.cancelTimer?()
        refresh.cancelTimer = nil
        guard refresh.failures <= configuration.maximumRetries else { return }
        switch failure?.cause {
        case nil: setRefreshTimer(notBefore: 0, configuration)
        case .unsupported?, .misuse?: return
        case .disabled?, .rollout?: setRefreshTimer(notBefore: configuration.expiresIn, configuration)
        default: setRefreshTimer(notBefore: 30, configuration)
        }
    }

    private func lifecycleChanged() async {
        let configuration = await dependencies.configuration.current
        let isInForeground = dependencies.lifecycle.isInForeground
        guard refresh.isOn else { return }
        guard isInForeground != refresh.wasInForeground else { return }
        refresh.wasInForeground = isInForeground
        refresh.failures = 0
        setRefreshTimer(notBefore: 0, configuration)
        if !isInForeground { await dependencies.reporter?.flush(under: dependencies.lifecycle) }
    }

    private func signalsChanged() async {
        guard await dependencies.signals.differFromLastSent() else { return }
        let configuration = await dependencies.configuration.current
        refresh.signalChanges += 1
        setRefreshTimer(notBefore: 0, configuration)
    }

    private func setRefreshTimer(notBefore earliest: TimeInterval, _ configuration: RemoteConfiguration) {
        refresh.cancelTimer?()
        refresh.cancelTimer = nil
        guard refresh.isOn else { return }
        guard dependencies.lifecycle.isInForeground else { return }
        try? loadOnce()
        // A backend that grants no tokens needs nothing more once the key is enrolled.
        if dependencies.renewal == nil, cached?.key != nil { return }

        let now = dependencies.clock.now
        let due =
            cached?.token.map { token in
                let age =
                    refresh.signalChanges > 0
                    ? Self.signalCooldown : min(configuration.refreshAfter, token.lifetime.seconds / 2)
                return Period(start: token.lifetime.start, seconds: max(age, 30)).remaining(at: now)
            } ?? 0
        let spread = configuration.jitterMaximum - configuration.jitterMinimum
        let jitter =
            refresh.signalChanges > 0 ? 0 : configuration.jitterMinimum + spread * dependencies.options.random()
        let wait = max(earliest, due, backoff?.remaining(for: dependencies.app.version, at: now) ?? 0) + jitter
        refresh.cancelTimer = dependencies.clock.schedule(after: wait) { [weak self] in await self?.refreshNow() }
    }

    private func refreshNow() async {
        refresh.cancelTimer?()
        refresh.cancelTimer = nil
        guard refresh.isOn else { return }
        guard dependencies.lifecycle.isInForeground else { return }
        // The failure is counted in advance, and a successful attempt resets the count.
        refresh.failures += 1
        _ = try? await attempt()
    }
}
