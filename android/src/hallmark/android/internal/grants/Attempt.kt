package hallmark.android.internal.grants

import hallmark.android.HallmarkException
import hallmark.android.internal.Client
import hallmark.android.internal.Stage
import hallmark.android.internal.keys.AccountKeys
import hallmark.android.internal.keys.jwkOf
import hallmark.android.internal.keys.softwareSigner
import hallmark.android.internal.service.Configuration
import hallmark.android.internal.state.EnrolledKey

/** One attempt to get a token. It tries the enrolled key first, and enrols a new key if that one is dead. */
internal class Attempt(
    private val client: Client,
    private val keys: AccountKeys,
    private val configuration: Configuration,
) {
    private val enrolment = Enrolment(client, keys, configuration)
    private var mayHaveUnusedKeys = false

    val didDiscardKey: Boolean get() = enrolment.didDiscardKey

    /** [knownToken] is the one that the caller wants to replace. */
    suspend fun run(knownToken: String?): Credential {
        try {
            // A token can expire before the SDK reads it, if Android froze the app during the exchange.
            repeat(2) {
                val credential = debugCredential() ?: attestedCredential(knownToken)
                if (credential.token?.isUsable(client.now) == true) return credential
            }
        } finally {
            if (mayHaveUnusedKeys) client.keystore.deleteUnusedKeysSoon()
        }
        val detail = "Two tokens in a row expired before they arrived."
        throw client.events.record(HallmarkException(HallmarkException.TIMED_OUT, Stage.RENEW, detail))
    }

    /** Null on a phone, so that a secret which is left in a release build is never sent. */
    private suspend inline fun debugCredential(): Credential? {
        val secret = client.options.debugSecret?.takeIf { client.app.isEmulator } ?: return null
        val signer = softwareSigner()
        return Credential(
            signer,
            null,
            client.events.run(Stage.DEBUG) {
                client.service.debugGrant(secret, jwkOf(signer.point))
            },
        )
    }

    private suspend inline fun attestedCredential(knownToken: String?): Credential {
        val saved = keys.load()
        val old = saved.enrolled
        if (old != null) {
            val fromOtherProcess = saved.token?.takeIf { it.value != knownToken && it.isUsable(client.now) }
            if (fromOtherProcess != null) return Credential(keys.signer(old.alias, old.point), old, fromOtherProcess)
            // Every attempt tries the old key first, because its earlier failure may have passed.
            try {
                return renew(old)
            } catch (error: HallmarkException) {
                if (!keys.shouldReplace(old.alias, error)) throw error
            }
        }
        mayHaveUnusedKeys = true
        return enrolment.run(replacing = old?.alias)
    }

    private suspend inline fun renew(key: EnrolledKey): Credential {
        val renewal = Renewal(client, keys, key)
        try {
            return renewal.run(configuration)
        } finally {
            if (renewal.hasTriedFacts) mayHaveUnusedKeys = true
        }
    }
}
