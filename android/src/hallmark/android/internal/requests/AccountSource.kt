package hallmark.android.internal.requests

import hallmark.android.HallmarkException
import hallmark.android.Level
import hallmark.android.Signature
import hallmark.android.Token
import hallmark.android.internal.Client
import hallmark.android.internal.base64Url
import hallmark.android.internal.diagnostics.diagnosticReport
import hallmark.android.internal.grants.Coordinator
import hallmark.android.internal.grants.Credential
import hallmark.android.internal.jsonOf
import hallmark.android.internal.sha256
import hallmark.android.internal.state.SavedToken
import hallmark.android.internal.toDuration
import kotlinx.coroutines.launch
import java.util.UUID

/** Builds tokens, headers and signatures from an account's credential. */
internal class AccountSource(private val client: Client, val coordinator: Coordinator) : EvidenceSource {
    override fun forAccount(name: String): EvidenceSource = client.source(name)

    override fun start() {
        client.observeForeground()
        client.scope.launch { coordinator.refresher.start() }
    }

    override fun setSignal(name: String, isPresent: Boolean) = client.signals.set(name, isPresent)

    override fun cachedToken(): String? =
        coordinator.cached?.token?.takeIf { client.configuration.inMemory.isEnabled && it.isUsable(client.now) }?.value

    override suspend fun token(): Token = coordinator.withCredential { credential, token ->
        Token(token.value, token.lifetime.remaining(client.now).toDuration(), isWeaker = credential.key == null)
    }

    override suspend fun headers(target: Target, level: Level): Map<String, String> =
        coordinator.withCredential { credential, token ->
            val headers = mapOf(Header.TOKEN to token.value)
            when {
                level == Level.TOKEN -> headers

                // A guard that accepts debug tokens takes their proofs in place of assertions.
                level == Level.PROOF || credential.key == null ->
                    headers +
                        (Header.PROOF to proof(target, credential, token))

                else -> headers + (Header.ASSERTION to assertion(target, credential))
            }
        }

    override suspend fun sign(payload: ByteArray): Signature {
        val message = payload.copyOf()
        require(!isProtocolMessage(message)) {
            "This payload would pass for one of Hallmark's own messages. Start it with a label of your own."
        }
        return coordinator.withCredential { credential, _ ->
            Signature(credential.signer.sign(message), credential.signer.point.copyOf())
        }
    }

    override suspend fun clientAttestationHeaders(
        server: String,
        challenge: String?,
        forceNew: Boolean,
    ): Map<String, String> = client.call { coordinator.clientAttestations.headers(server, challenge, forceNew) }

    override suspend fun discard(stale: Stale, token: String): Boolean = client.call {
        val cached = coordinator.cached
        when (stale) {
            Stale.TOKEN -> coordinator.discardToken(token)

            Stale.CHALLENGE -> true.also { client.challenges.discard() }

            Stale.FACTS -> {
                val isReplaced = cached?.token?.value != token
                val mayBeOutdated = cached?.key?.facts?.mayBeOutdated(client.app.version, client.now) == true
                isReplaced || (mayBeOutdated && coordinator.discardToken(token))
            }
        }
    }

    override suspend fun replaceToken(token: String, waits: Boolean) {
        val task = client.scope.launch { coordinator.replaceToken(token) }
        if (waits) task.join()
    }

    override suspend fun forget() = client.call { coordinator.forget() }

    override suspend fun diagnosticReport(): String = client.call { diagnosticReport(client, coordinator) }

    private suspend fun proof(target: Target, credential: Credential, token: SavedToken): String {
        val claims = jsonOf(
            "jti" to UUID.randomUUID().toString(),
            "htm" to target.method,
            "htu" to target.url.withoutQuery,
            "iat" to token.serviceTime(client.now),
            "ath" to token.value.toByteArray().sha256().base64Url(),
            "query" to target.url.query.orEmpty(),
            "body_sha256" to target.bodySha256.base64Url(),
        )
        return credential.signer.jws("dpop+jwt", claims, namesKey = true)
    }

    private suspend inline fun assertion(target: Target, credential: Credential): String {
        val text = jsonOf(
            "type" to "request",
            "challenge" to client.challenges.current(),
            "instance_id" to credential.signer.instanceId,
            "jti" to UUID.randomUUID().toString(),
            "method" to target.method,
            "url" to target.url.toString(),
            "body_sha256" to target.bodySha256.base64Url(),
        ).toString().toByteArray()
        return text.base64Url() + "." + credential.signer.sign(text).base64Url()
    }
}
