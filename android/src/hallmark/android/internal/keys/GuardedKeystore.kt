package hallmark.android.internal.keys

import hallmark.android.HallmarkException
import hallmark.android.internal.Advice
import hallmark.android.internal.Client
import hallmark.android.internal.Stage
import hallmark.android.internal.diagnostics.within
import hallmark.android.internal.orNull
import hallmark.android.internal.sha256
import kotlinx.coroutines.launch
import kotlinx.coroutines.sync.Semaphore
import java.security.PublicKey
import java.security.cert.Certificate
import java.util.UUID

private const val GENERATE_SECONDS = 30.0
private const val USE_SECONDS = 10.0

/** Gives each Keystore call a deadline, bounds the calls in flight, and works around phones' known faults. */
internal class GuardedKeystore(private val client: Client) {
    private val keystore get() = client.platform.keystore

    /** The Keystore has few slots, and blocks or evicts calls once they are full. */
    private val slots = Semaphore(3)

    fun newAlias(): String = "${client.name}-${UUID.randomUUID()}"

    /** Makes a key that is attested over [text], and returns its chain. */
    suspend fun generate(alias: String, text: String, prefersStrongBox: Boolean): List<Certificate> =
        client.events.run(Stage.ATTEST) {
            val challenge = text.toByteArray().sha256()
            val chain = try {
                call(Stage.ATTEST, GENERATE_SECONDS) {
                    generateAnywhere(alias, challenge, prefersStrongBox)
                    // A failure to read says nothing about the key, which is made and may be resumed.
                    runCatching { keystore.chain(alias) }
                }
            } catch (failure: KeystoreFailure) {
                val kind = if (failure.isTransient) HallmarkException.KEYSTORE else HallmarkException.UNSUPPORTED
                throw describe(failure, kind, Stage.ATTEST, if (failure.needsLongWait) Advice.STOP else Advice.NONE)
            }
            chain.getOrElse { chain(alias) }?.takeIf(::isAttested) ?: throw HallmarkException(
                HallmarkException.UNSUPPORTED,
                Stage.ATTEST,
                "The Keystore made a key, but did not attest it.",
                advice = Advice.STOP,
            )
        }

    /** Makes a key for an OAuth server, and returns its point. */
    suspend fun generateUnattested(alias: String, prefersStrongBox: Boolean): ByteArray = try {
        call(Stage.CLIENT_ATTESTATION, GENERATE_SECONDS) {
            // The caller may have timed out or been forgotten, and cleaned up before this key existed.
            generateAnywhere(alias, null, prefersStrongBox).point().also { deleteUnusedKeysSoon() }
        }
    } catch (failure: KeystoreFailure) {
        throw client.events.record(describe(failure, HallmarkException.KEYSTORE, Stage.CLIENT_ATTESTATION, Advice.NONE))
    } catch (timeout: HallmarkException) {
        throw client.events.record(timeout)
    }

    /** Null unless there is an attested key with this alias. */
    suspend fun chain(alias: String): List<Certificate>? = useKey { keystore.chain(alias) }?.takeIf(::isAttested)

    /** Returns r and s, as a JWS has them. */
    suspend fun sign(alias: String, message: ByteArray): ByteArray = useKey {
        rawSignature(keystore.sign(alias, message)) ?: throw KeystoreFailure("a malformed signature", isKeyGone = false)
    }

    /** Deletes the SDK's keys that the saved state does not name, such as replaced and throwaway ones. */
    suspend fun deleteUnusedKeys() {
        orNull {
            // A key is named in the state before it is made. So listing first never finds a key that is new and unnamed.
            val aliases = useKey { keystore.aliases() }.filter { it.startsWith(client.name) }
            for (alias in aliases - client.store.load().aliases) useKey { keystore.delete(alias) }
        }
    }

    /** Any thread may call this. */
    fun deleteUnusedKeysSoon() {
        client.scope.launch { deleteUnusedKeys() }
    }

    /** Some phones advertise StrongBox, and then fail in any of several ways. */
    private fun generateAnywhere(alias: String, challenge: ByteArray?, prefersStrongBox: Boolean): PublicKey {
        if (prefersStrongBox && keystore.hasStrongBox()) {
            runCatching { return generateIn(alias, challenge, inStrongBox = true) }
        }
        return generateIn(alias, challenge, inStrongBox = false)
    }

    /** Many phones cannot attest their model. */
    private fun generateIn(alias: String, challenge: ByteArray?, inStrongBox: Boolean): PublicKey {
        if (challenge != null && keystore.canAttestModel) {
            try {
                return keystore.generate(alias, challenge, inStrongBox, withModel = true)
            } catch (failure: KeystoreFailure) {
                if (failure.isTransient) throw failure
            }
        }
        return keystore.generate(alias, challenge, inStrongBox, withModel = false)
    }

    /** An evicted or busy call usually works the second time. */
    private suspend fun <Value> useKey(work: () -> Value): Value = try {
        call(Stage.SIGN, USE_SECONDS) { runCatching(work).getOrElse { work() } }
    } catch (failure: KeystoreFailure) {
        val advice = when {
            failure.isKeyGone -> Advice.DEAD_KEY
            failure.isTransient -> Advice.NONE
            else -> Advice.SUSPECT_KEY
        }
        throw client.events.record(describe(failure, HallmarkException.KEYSTORE, Stage.SIGN, advice))
    } catch (timeout: HallmarkException) {
        throw client.events.record(timeout)
    }

    /** A call that has timed out keeps its slot until it really returns. */
    private suspend fun <Value> call(stage: String, seconds: Double, work: () -> Value): Value =
        within(seconds, stage) {
            slots.acquire()
            client.blocking(onEnd = slots::release, work)
        }

    private fun describe(failure: KeystoreFailure, kind: String, stage: String, advice: Advice): HallmarkException {
        val detail = "The Keystore failed with ${failure.name}${failure.code?.let { ", code $it" }.orEmpty()}."
        return HallmarkException(kind, stage, detail, keystoreCode = failure.code, advice = advice)
    }

    /** A key that was not attested has only a self-signed certificate. */
    private fun isAttested(chain: List<Certificate>): Boolean = chain.size > 1
}
