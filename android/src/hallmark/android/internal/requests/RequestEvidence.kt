package hallmark.android.internal.requests

import hallmark.android.HallmarkException
import hallmark.android.Level
import hallmark.android.Options
import hallmark.android.internal.Advice
import hallmark.android.internal.Stage
import hallmark.android.internal.UPDATE_REQUIRED
import hallmark.android.internal.diagnostics.within
import hallmark.android.internal.orNull
import hallmark.android.internal.sha256

internal object Header {
    const val TOKEN = "Hallmark-Token"
    const val PROOF = "Hallmark-Proof"
    const val ASSERTION = "Hallmark-Assertion"
    const val UNAVAILABLE = "Hallmark-Unavailable"
    const val CLIENT_ATTESTATION = "OAuth-Client-Attestation"
    const val CLIENT_ATTESTATION_PROOF = "OAuth-Client-Attestation-PoP"
}

/** Decides which requests get evidence, how long they wait for it, and which may be sent again. */
internal class RequestEvidence(val source: EvidenceSource, val hosts: ProtectedHosts, private val options: Options) {
    private val patience: Double = options.patience.run { seconds + nano / 1e9 }

    fun forAccount(name: String): RequestEvidence {
        val isPlain = name.none { it.isISOControl() } && name.toByteArray().size in 1..256
        require(isPlain) { "An account's name must have 1 to 256 bytes, and no control characters." }
        return RequestEvidence(source.forAccount(name), hosts, options)
    }

    suspend fun headers(method: String, url: String, level: Level, bodySha256: ByteArray?): Map<String, String> {
        require(bodySha256 == null || bodySha256.size == 32) { "bodySha256 must be the body's SHA-256, of 32 bytes." }
        val parsed = RequestUrl.parse(url)?.takeIf(hosts::contains) ?: return emptyMap()
        if (level == Level.TOKEN) source.cachedToken()?.let { return mapOf(Header.TOKEN to it) }
        val target = Target(method, parsed, bodySha256 ?: ByteArray(0).sha256())
        return try {
            within(patience, Stage.REQUEST) { source.headers(target, level) }
        } catch (error: HallmarkException) {
            if (!options.sendsWithoutEvidence) throw error
            mapOf(Header.UNAVAILABLE to reason(error))
        }
    }

    suspend fun clientAttestationHeaders(server: String, challenge: String?, forceNew: Boolean): Map<String, String> {
        val isUrl = server.toByteArray().size <= 2048 && server.none { it == ' ' || it.isISOControl() } &&
            RequestUrl.parse(server)?.scheme in listOf("http", "https")
        val detail = when {
            !isUrl -> "The server must be an http or https URL of at most 2048 bytes."
            challenge.orEmpty().toByteArray().size > 2048 -> "The challenge may have at most 2048 bytes."
            else -> return source.clientAttestationHeaders(server, challenge, forceNew)
        }
        throw HallmarkException(HallmarkException.MISUSE, Stage.CLIENT_ATTESTATION, detail, advice = Advice.STOP)
    }

    suspend fun mayResend(status: Int, sent: Map<String, String>, header: (String) -> String?): Boolean {
        val token = sent[Header.TOKEN] ?: return false
        val hasAssertion = Header.ASSERTION in sent
        if (status == 401) {
            // A gateway that checks the JWT itself answers 401, but so can a backend that has run the request.
            orNull { within(patience, Stage.REQUEST) { source.replaceToken(token, waits = !hasAssertion) } }
            return false
        }
        if (status != 403 || header("Retry-After") != null) return false
        val code = header("Hallmark-Error")
        // The first copy of a replayed request may have run, whatever the action says.
        if (code == "replayed") return false
        val action = header("Hallmark-Action")
        val stale = when {
            action == "renew" -> Stale.TOKEN
            action == "retry" && hasAssertion -> Stale.CHALLENGE
            action == "stop" && code == UPDATE_REQUIRED -> Stale.FACTS
            else -> return false
        }
        return orNull { within(patience, Stage.REQUEST) { source.discard(stale, token) } } ?: false
    }

    private fun reason(error: HallmarkException): String = when (error.kind) {
        HallmarkException.UNSUPPORTED, HallmarkException.ROLLOUT, HallmarkException.DISABLED -> error.kind
        HallmarkException.REFUSED -> if (error.advice == Advice.STOP) "denied" else "failed"
        else -> "failed"
    }
}
