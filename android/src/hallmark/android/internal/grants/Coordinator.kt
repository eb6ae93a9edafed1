package hallmark.android.internal.grants

import hallmark.android.HallmarkException
import hallmark.android.internal.Client
import hallmark.android.internal.Stage
import hallmark.android.internal.deniesInstance
import hallmark.android.internal.disabled
import hallmark.android.internal.keys.AccountKeys
import hallmark.android.internal.orNull
import hallmark.android.internal.service.Configuration
import hallmark.android.internal.state.Backoff
import hallmark.android.internal.state.Cooldown
import hallmark.android.internal.state.SavedToken
import hallmark.android.internal.wallets.ClientAttestations
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.Deferred
import kotlinx.coroutines.async
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive

/** Keeps one account's credential. All callers share one attempt to get a new one. */
internal class Coordinator(private val client: Client, account: String?) {
    val keys = AccountKeys(client, account)
    val refresher = Refresher(client, this)
    val clientAttestations = ClientAttestations(client, this)

    /** Any thread may read this. */
    @Volatile
    var cached: Credential? = null
        private set

    /** It is kept in memory too, so that it applies even if the disk is full. */
    private var backoff: Backoff? = null
    private var hasLoaded = false
    private var running: Deferred<Credential>? = null

    /** The newest token that this process has held, even if it has since been discarded. */
    private var knownToken: String? = null

    // A guard or a gateway that refuses every token must not turn each request into a renewal.
    private val discards = Cooldown(30.0)
    private val replacements = Cooldown(60.0)

    val backoffSeconds: Double get() = backoff?.remaining(client.app.version, client.now) ?: 0.0

    /** The credential has a usable token. */
    suspend fun credential(): Credential {
        if (client.configuration.current().isEnabled) {
            loadOnce()
            cached?.takeIf { it.token?.isUsable(client.now) == true }?.let { return it }
        }
        return attempt()
    }

    /** Joins the running attempt, or starts one. Cancelling one caller does not cancel the attempt. */
    suspend fun attempt(): Credential {
        val shared = running?.takeIf { it.isActive } ?: client.scope.async { runAttempt() }
        running = shared
        return shared.awaitUnlessForgotten()
    }

    /** Any thread may call this. If [work] finds that the key is dead, this replaces the key and runs it once more. */
    suspend fun <Value> withCredential(work: suspend (Credential, SavedToken) -> Value): Value = client.call {
        val credential = credential()
        try {
            work(credential, checkNotNull(credential.token))
        } catch (error: HallmarkException) {
            val key = credential.key ?: throw error
            val isReplaced = cached?.key?.alias != key.alias
            if (!isReplaced && !keys.shouldReplace(key.alias, error)) throw error
            val next = if (isReplaced) credential() else attempt()
            work(next, checkNotNull(next.token))
        }
    }

    /** A backend that checks tokens offline would accept the old one. The key stays, as the denial may be lifted. */
    fun instanceDenied() {
        deleteToken()
        clientAttestations.dropCached()
    }

    /** Returns whether the next token will differ from [refused]. */
    fun discardToken(refused: String?): Boolean {
        if (refused == null || cached?.token?.value != refused) return true
        if (!discards.tryStart(client.now)) return false
        deleteToken()
        return true
    }

    /** The old token stays if the renewal fails. */
    suspend fun replaceToken(token: String) {
        if (token != cached?.token?.value) return
        if (running?.isActive == true || replacements.tryStart(client.now)) orNull { attempt() }
    }

    suspend fun forget() {
        refresher.stop()
        while (running?.isActive == true) running?.cancelAndJoin()
        client.store.update { it.accounts.remove(keys.name) }
        cached = null
        backoff = null
        clientAttestations.forget()
        client.keystore.deleteUnusedKeys()
    }

    fun loadOnce() {
        if (hasLoaded) return
        val saved = keys.load()
        hasLoaded = true
        backoff = saved.backoff
        cached = saved.enrolled?.let { Credential(keys.signer(it.alias, it.point), it, saved.token) }
        knownToken = saved.token?.value
    }

    private suspend fun runAttempt(): Credential {
        val configuration = client.configuration.fresh()
        refresher.attemptStarted()
        try {
            if (!configuration.isEnabled) throw disabled()
            loadOnce()
            backoff?.takeIf { backoffSeconds > 0 }?.let { throw it.error(client.now) }
            return obtain(configuration).also { refresher.attemptSucceeded() }
        } catch (error: HallmarkException) {
            refresher.attemptFailed(error)
            throw error
        }
    }

    private suspend inline fun obtain(configuration: Configuration): Credential {
        val attempt = Attempt(client, keys, configuration)
        val credential = try {
            attempt.run(knownToken)
        } catch (error: HallmarkException) {
            if (error.deniesInstance) instanceDenied()
            throw backOff(error, attempt.didDiscardKey)
        }
        cached = credential
        knownToken = credential.token?.value
        if (backoff != null) setBackoff(null)
        return credential
    }

    private fun deleteToken() {
        cached = cached?.let { Credential(it.signer, it.key, null) }
        orNull { keys.update { if (it.token?.value == knownToken) it.token = null } }
    }

    /** Starts a backoff, unless the failure put no load on the Keystore or the service. Returns the caller's error. */
    private fun backOff(error: HallmarkException, didDiscardKey: Boolean): HallmarkException {
        if (error.kind == HallmarkException.STORAGE) return error
        val isFree =
            error.kind == HallmarkException.OFFLINE || (error.kind == HallmarkException.ROLLOUT && cached == null)
        if (isFree && !didDiscardKey) return error
        val next = Backoff.after(
            backoff,
            error,
            didDiscardKey,
            client.app.version,
            client.platform.random(),
            client.now,
        )
        setBackoff(next)
        return next.error(client.now)
    }

    private fun setBackoff(next: Backoff?) {
        backoff = next
        orNull { keys.update { it.backoff = next } }
    }
}

/** Waits for a task that callers share, and that only forgetting the account cancels. */
internal suspend fun <Value> Deferred<Value>.awaitUnlessForgotten(): Value = try {
    await()
} catch (_: CancellationException) {
    currentCoroutineContext().ensureActive()
    throw HallmarkException(HallmarkException.FORGOTTEN, Stage.REQUEST, "The account was forgotten meanwhile.")
}
