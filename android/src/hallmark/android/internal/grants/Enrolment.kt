package hallmark.android.internal.grants

import hallmark.android.HallmarkException
import hallmark.android.internal.Advice
import hallmark.android.internal.Client
import hallmark.android.internal.Stage
import hallmark.android.internal.deniesEnrolledKey
import hallmark.android.internal.jsonOf
import hallmark.android.internal.keys.AccountKeys
import hallmark.android.internal.keys.point
import hallmark.android.internal.orNull
import hallmark.android.internal.service.Configuration
import hallmark.android.internal.state.EnrolledKey
import hallmark.android.internal.state.PendingKey
import hallmark.android.internal.state.SavedToken
import hallmark.android.internal.state.SentFacts
import kotlinx.coroutines.delay
import java.io.Closeable
import java.security.cert.Certificate

/** Enrols one new key. Each state is saved before the step that needs it, so a killed app resumes where it stopped. */
internal class Enrolment(
    private val client: Client,
    private val keys: AccountKeys,
    private val configuration: Configuration,
) {
    /** Whether a pending key was discarded, which leads to a longer backoff. */
    var didDiscardKey = false
        private set

    /** Makes one key at most. The credential has no token if another process has enrolled a key, and has none. */
    suspend fun run(replacing: String?): Credential = lock().use {
        val saved = keys.load()
        val enrolled = saved.enrolled?.takeIf { it.alias != replacing }
        if (enrolled != null) return Credential(keys.signer(enrolled.alias, enrolled.point), enrolled, saved.token)
        saved.pending?.let { resume(it) } ?: enrolNewKey()
    }

    /** Null if the key was never made, or had to be discarded. */
    private suspend fun resume(pending: PendingKey): Credential? = try {
        val chain = client.keystore.chain(pending.alias)
        if (chain == null) client.store.update { it.budget.refund(pending.alias) }
        chain?.let { register(pending, it) }
    } catch (error: HallmarkException) {
        if (!discardIfUseless(pending, error)) throw error
        null
    }

    private suspend fun enrolNewKey(): Credential {
        val alias = client.keystore.newAlias()
        requireKeyAllowed(alias, pending = null)
        val text = jsonOf(
            "type" to "attest",
            "service" to client.url,
            "challenge" to client.service.challenge().value,
            "account" to keys.account,
        )
        val pending = PendingKey(alias, text.toString(), SentFacts(client.app.version, client.now, wereAccepted = true))
        requireKeyAllowed(alias, pending)
        val chain = client.keystore.generate(alias, pending.attestationData, client.options.prefersStrongBox)
        try {
            return register(pending, chain)
        } catch (error: HallmarkException) {
            discardIfUseless(pending, error)
            throw error
        }
    }

    /** With [pending], it also saves that key and charges it to the budget. Without, it spares the service a call. */
    private fun requireKeyAllowed(alias: String, pending: PendingKey?) {
        val refusal = client.store.update { state ->
            val bucket = state.rolloutBucket ?: (client.platform.random() * 100)
            state.rolloutBucket = bucket
            if (bucket >= configuration.rolloutPercent) {
                return@update HallmarkException(
                    HallmarkException.ROLLOUT,
                    Stage.ATTEST,
                    "The rollout has not reached this phone.",
                )
            }
            val wait = state.budget.charge(keys.name, alias, configuration.keysPerDay, client.now)
            if (wait != null) {
                val detail = "The app has used all of today's keys."
                return@update HallmarkException(
                    HallmarkException.KEY_BUDGET_SPENT,
                    Stage.REGISTER,
                    detail,
                    retrySeconds = wait,
                )
            }
            if (pending == null) state.budget.refund(alias) else state.account(keys.name).pending = pending
            null
        } ?: return
        throw if (refusal.kind == HallmarkException.ROLLOUT) refusal else client.events.record(refusal)
    }

    /** The service takes the registration of a key that it has enrolled as a renewal, so a lost reply costs nothing. */
    private suspend fun register(pending: PendingKey, chain: List<Certificate>): Credential {
        val key = EnrolledKey(pending.alias, chain.first().publicKey.point(), pending.facts)
        val signer = keys.signer(key.alias, key.point)
        val attestation = client.attestation(pending.attestationData, chain)
        val token = try {
            client.exchange(Stage.REGISTER, signer) { attestation }
        } catch (error: HallmarkException) {
            // The service keeps a key that it denies, and only a renewal can bring it fresh facts.
            if (error.deniesEnrolledKey) saveAsEnrolled(key, null)
            throw error
        }
        saveAsEnrolled(key, token)
        return Credential(signer, key, token)
    }

    /** If this fails, the key stays pending, and the next attempt registers it again. */
    private fun saveAsEnrolled(key: EnrolledKey, token: SavedToken?) {
        orNull {
            keys.update { saved ->
                if (saved.pending?.alias != key.alias) return@update
                saved.enrolled = key
                saved.pending = null
                saved.token = token
            }
        }
    }

    private fun discardIfUseless(pending: PendingKey, error: HallmarkException): Boolean {
        if (error.deniesEnrolledKey) return false
        // A chain cannot be remade, so after an update only a new key can give the service another answer.
        val isObsolete = error.advice == Advice.STOP && pending.facts.version != client.app.version
        if (!isObsolete && !keys.shouldReplace(pending.alias, error)) return false
        keys.update { it.pending = null }
        didDiscardKey = true
        return true
    }

    /** Only one process enrols at a time, so that they all end up with one key. */
    private suspend inline fun lock(): Closeable {
        repeat(120) {
            client.store.tryLock("enrolment-${keys.name}")?.let { return it }
            delay(250)
        }
        throw HallmarkException(HallmarkException.TIMED_OUT, Stage.STORAGE, "Another process is still enrolling.")
    }
}
