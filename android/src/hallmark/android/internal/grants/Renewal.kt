package hallmark.android.internal.grants

import hallmark.android.HallmarkException
import hallmark.android.internal.Advice
import hallmark.android.internal.Client
import hallmark.android.internal.Stage
import hallmark.android.internal.UPDATE_REQUIRED
import hallmark.android.internal.jsonOf
import hallmark.android.internal.keys.AccountKeys
import hallmark.android.internal.orNull
import hallmark.android.internal.service.Configuration
import hallmark.android.internal.state.EnrolledKey
import hallmark.android.internal.state.KeyHealth
import hallmark.android.internal.state.SavedToken
import hallmark.android.internal.state.SentFacts

/** Renews with an enrolled key, and sends fresh certified facts when they are due. */
internal class Renewal(private val client: Client, private val keys: AccountKeys, private val key: EnrolledKey) {
    private val signer = keys.signer(key.alias, key.point)

    /** Whether this renewal has asked the Keystore for a throwaway key. */
    var hasTriedFacts = false
        private set

    suspend fun run(configuration: Configuration): Credential {
        val areFactsDue = key.facts.areDue(configuration.refreshFactsAfter, client.app.version, client.now)
        val token = if (areFactsDue) renewWithFacts() else renewAndFollowUp()
        // The token is good even if it cannot be saved.
        orNull {
            keys.update { saved ->
                val current = saved.enrolled?.takeIf { it.alias == key.alias } ?: return@update
                current.health = KeyHealth()
                saved.token = token
                saved.pending = null
            }
        }
        return Credential(signer, key, token)
    }

    /** The old facts may be the only reason for a denial, so the SDK sends fresh ones before it obeys. */
    private suspend inline fun renewAndFollowUp(): SavedToken = try {
        renewWithoutFacts()
    } catch (error: HallmarkException) {
        val mayBeAboutPlay = error.serviceCode == "risk_denied" && client.options.playIntegrity != null
        if (error.serviceCode != UPDATE_REQUIRED && !mayBeAboutPlay) throw error
        if (!key.facts.mayBeOutdated(client.app.version, client.now)) throw error
        renewWithFacts()
    }

    private suspend fun renewWithoutFacts(): SavedToken = client.exchange(Stage.RENEW, signer) { null }

    /** No failure of the throwaway key or its chain may keep the instance from renewing on its old facts. */
    private suspend fun renewWithFacts(): SavedToken {
        var hasSentChain = false
        val token = try {
            client.exchange(Stage.RENEW, signer) { challenge ->
                freshFacts(challenge).also { hasSentChain = it != null }
            }
        } catch (error: HallmarkException) {
            val isVerdict = error.advice == Advice.RETRY || error.advice == Advice.STOP
            if (!hasSentChain || !isVerdict) throw error
            recordFacts(wereAccepted = false)
            if (error.serviceCode == UPDATE_REQUIRED) throw error
            return renewWithoutFacts()
        }
        if (hasSentChain) recordFacts(wereAccepted = true)
        return token
    }

    private suspend fun freshFacts(challenge: String): Attestation? {
        hasTriedFacts = true
        val text = jsonOf(
            "type" to "attest",
            "service" to client.url,
            "challenge" to challenge,
            "instance_id" to signer.instanceId,
        )
            .toString()
        val chain = orNull { client.keystore.generate(client.keystore.newAlias(), text, prefersStrongBox = false) }
        return chain?.let { client.attestation(text, it) }
    }

    private fun recordFacts(wereAccepted: Boolean) {
        key.facts = SentFacts(client.app.version, client.now, wereAccepted)
        keys.updateKey(key.alias) { (it as? EnrolledKey)?.facts = key.facts }
    }
}
