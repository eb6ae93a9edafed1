package hallmark.android.internal.grants

import hallmark.android.HallmarkException
import hallmark.android.internal.Client
import hallmark.android.internal.orNull
import hallmark.android.internal.state.Period
import hallmark.android.internal.toMillis
import kotlinx.coroutines.Job
import kotlinx.coroutines.delay
import kotlinx.coroutines.launch
import kotlin.math.max
import kotlin.math.min

/** Renews the token before it expires, in the foreground only. Jitter keeps instances from renewing all at once. */
internal class Refresher(private val client: Client, private val coordinator: Coordinator) {
    private var isOn = false
    private var timer: Job? = null

    /** The failed refreshes since the app last came to the foreground. */
    private var failures = 0
    private var signalChanges = 0

    /** An attempt may not send a change that arrives while it runs. */
    private var signalChangesAtStart = 0
    private var signalChangesSent = 0

    fun start() {
        if (isOn) return
        isOn = true
        schedule()
    }

    fun stop() {
        isOn = false
        schedule()
    }

    fun foregroundChanged() {
        failures = 0
        schedule()
    }

    fun signalsChanged() {
        signalChanges += 1
        schedule()
    }

    fun attemptStarted() {
        signalChangesAtStart = signalChanges
    }

    fun attemptSucceeded() {
        signalChangesSent = signalChangesAtStart
        failures = 0
        schedule()
    }

    fun attemptFailed(error: HallmarkException) {
        // Otherwise frequent failing calls would postpone the refresh for ever.
        if (timer != null) return
        val configuration = client.configuration.inMemory
        if (failures > configuration.maximumRetries) return
        val awaitsConfiguration = error.kind == HallmarkException.DISABLED || error.kind == HallmarkException.ROLLOUT
        schedule(earliest = if (awaitsConfiguration) configuration.lifetime.seconds else 30.0)
    }

    private fun schedule(earliest: Double = 0.0) {
        timer?.cancel()
        timer = null
        if (!isOn || !client.isInForeground) return
        orNull { coordinator.loadOnce() }
        val configuration = client.configuration.current()
        val hasNewSignals = signalChanges != signalChangesSent
        val due = coordinator.cached?.token?.lifetime?.let { lifetime ->
            val age = if (hasNewSignals) 60.0 else min(configuration.refreshAfter, lifetime.seconds / 2)
            Period(lifetime.start, max(age, 30.0)).remaining(client.now)
        } ?: 0.0
        val spread = configuration.jitterMaximum - configuration.jitterMinimum
        val jitter = if (hasNewSignals) 0.0 else configuration.jitterMinimum + spread * client.platform.random()
        val wait = maxOf(earliest, due, coordinator.backoffSeconds) + jitter
        timer = client.scope.launch {
            delay(wait.toMillis())
            timer = null
            // The failure is counted in advance, and a success resets the count.
            failures += 1
            orNull { coordinator.attempt() }
        }
    }
}
