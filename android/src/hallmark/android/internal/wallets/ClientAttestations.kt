package hallmark.android.internal.wallets

import hallmark.android.HallmarkException
import hallmark.android.internal.Advice
import hallmark.android.internal.Client
import hallmark.android.internal.Stage
import hallmark.android.internal.base64Url
import hallmark.android.internal.deniesInstance
import hallmark.android.internal.grants.Coordinator
import hallmark.android.internal.grants.Credential
import hallmark.android.internal.grants.awaitUnlessForgotten
import hallmark.android.internal.jsonOf
import hallmark.android.internal.keys.jwkOf
import hallmark.android.internal.orNull
import hallmark.android.internal.requests.Header
import hallmark.android.internal.sha256
import hallmark.android.internal.state.Period
import hallmark.android.internal.state.ServerKey
import kotlinx.coroutines.Deferred
import kotlinx.coroutines.async
import java.util.UUID

/** One account's OAuth client attestations. Each server gets a key of its own, so that no two can link the user. */
internal class ClientAttestations(private val client: Client, private val coordinator: Coordinator) {
    private val keys get() = coordinator.keys
    private val cache = HashMap<String, ClientAttestation>()
    private val fetches = HashMap<String, Deferred<ClientAttestation>>()

    /** The latest `Retry-After`, and the failure that it came with. It applies to every server. */
    private var wait: Pair<Period, HallmarkException>? = null

    suspend fun headers(server: String, challenge: String?, forceNew: Boolean): Map<String, String> {
        if (forceNew) cache.remove(server)
        var deadAlias: String? = null
        while (true) {
            val attestation = cached(server, deadAlias) ?: sharedFetch(server, deadAlias).awaitUnlessForgotten()
            val token = coordinator.cached?.token ?: attestation.credential.token
            val claims = jsonOf(
                "iss" to attestation.clientId,
                "aud" to server,
                "jti" to UUID.randomUUID().toString(),
                "iat" to checkNotNull(token).serviceTime(client.now),
                "challenge" to challenge,
            )
            val alias = attestation.alias
            try {
                val proof = keys.signer(alias, attestation.point).jws("oauth-client-attestation-pop+jwt", claims)
                return mapOf(Header.CLIENT_ATTESTATION to attestation.value, Header.CLIENT_ATTESTATION_PROOF to proof)
            } catch (error: HallmarkException) {
                if (deadAlias != null || !keys.shouldReplace(alias, error)) throw error
                deadAlias = alias
            }
        }
    }

    fun dropCached() = cache.clear()

    fun forget() {
        for (fetch in fetches.values) fetch.cancel()
        cache.clear()
        wait = null
    }

    private fun cached(server: String, deadAlias: String?): ClientAttestation? = cache[server]?.takeIf {
        val isSameInstance = it.credential.key?.alias == coordinator.cached?.key?.alias
        val isEnabled = client.configuration.inMemory.isEnabled
        isSameInstance && isEnabled && !it.lifetime.isOver(client.now) && it.alias != deadAlias
    }

    private fun sharedFetch(server: String, replacing: String?): Deferred<ClientAttestation> {
        fetches.values.retainAll { it.isActive }
        return fetches.getOrPut(server) { client.scope.async { fetch(server, replacing) } }
    }

    private suspend fun fetch(server: String, replacing: String?): ClientAttestation {
        wait?.let { (period, error) ->
            if (!period.isOver(client.now)) throw error.retryingAfter(period.remaining(client.now))
        }
        if (coordinator.credential().key == null) {
            val detail = "Only an attested key gets client attestations. A debug token does not."
            throw HallmarkException(
                HallmarkException.UNSUPPORTED,
                Stage.CLIENT_ATTESTATION,
                detail,
                advice = Advice.STOP,
            )
        }
        val name = server.toByteArray().sha256().base64Url()
        // If another process saves a key for this server first, the second round uses that one.
        repeat(2) {
            val key = keys.load().serverKey(name, replacing) ?: ServerKey(client.keystore.newAlias(), name, client.now)
            try {
                if (key.point == null) keys.update { it.serverKeys += key }
                val point = key.point ?: client.keystore.generateUnattested(key.alias, client.options.prefersStrongBox)
                val attestation = request(key, point)
                if (!save(key, point, replacing)) return@repeat
                // There is no token if the instance was denied meanwhile.
                if (coordinator.cached?.token != null) cache[server] = attestation
                return attestation
            } finally {
                cleanUp(key)
            }
        }
        val detail = "Another process keeps changing this server's key."
        throw client.events.record(HallmarkException(HallmarkException.STORAGE, Stage.CLIENT_ATTESTATION, detail))
    }

    /** Returns whether [key] is now its server's key. */
    private fun save(key: ServerKey, point: ByteArray, replacing: String?): Boolean {
        try {
            keys.update { it.recordAttestation(key, point, replacing, client.now) }
        } catch (error: HallmarkException) {
            // A key that is already saved is good even if the disk is full.
            if (key.point == null) throw error
        }
        val saved = keys.load().serverKeys.mapNotNull { if (it.point == null) null else it.alias }
        cache.values.retainAll { it.alias in saved }
        return key.alias in saved
    }

    /** Deletes the keys that a fetch replaced or pushed out, and its new key if that got no attestation. */
    private fun cleanUp(key: ServerKey) {
        orNull { keys.update { it.dropIfNeverAttested(key.alias) } }
        client.keystore.deleteUnusedKeysSoon()
    }

    /** Follows each of the actions `renew` and `retry` once at most. */
    private suspend fun request(key: ServerKey, point: ByteArray): ClientAttestation {
        val unused = mutableSetOf(Advice.RENEW, Advice.RETRY)
        while (true) {
            try {
                return coordinator.withCredential { credential, _ -> requestOnce(key, point, credential) }
            } catch (error: HallmarkException) {
                if (error.deniesInstance) coordinator.instanceDenied()
                if (error.retrySeconds != null || !unused.remove(error.advice)) throw error
                if (error.advice == Advice.RENEW) coordinator.attempt()
            }
        }
    }

    private suspend inline fun requestOnce(
        key: ServerKey,
        point: ByteArray,
        credential: Credential,
    ): ClientAttestation = try {
        val signer = credential.signer
        client.events.run(Stage.CLIENT_ATTESTATION, keyHash = signer.instanceId.take(16)) {
            val payload = jsonOf(
                "type" to "client_attestation",
                "service" to client.url,
                "challenge" to client.service.challenge().value,
                "instance_id" to signer.instanceId,
                "key" to jwkOf(point),
            )
            val jws = signer.jws("hallmark-pop+jwt", payload)
            val start = client.now
            ClientAttestation(client.service.clientAttestation(jws), start, key.alias, point, credential)
        }
    } catch (error: HallmarkException) {
        error.retrySeconds?.let { wait = Period(client.now, it) to error }
        throw error
    }
}
