package hallmark.android.internal.requests

import hallmark.android.HallmarkException
import hallmark.android.Level
import hallmark.android.Signature
import hallmark.android.Token
import hallmark.android.internal.Stage
import java.time.Duration

/** The request that a proof or an assertion covers. */
internal class Target(val method: String, val url: RequestUrl, val bodySha256: ByteArray)

/** What a guard has found too old. */
internal enum class Stale { TOKEN, CHALLENGE, FACTS }

/** One account's evidence, or the stub's. Any thread may call it. */
internal interface EvidenceSource {
    fun forAccount(name: String): EvidenceSource

    fun start()

    fun setSignal(name: String, isPresent: Boolean)

    /** A usable token, if one is in memory. */
    fun cachedToken(): String?

    suspend fun token(): Token

    suspend fun headers(target: Target, level: Level): Map<String, String>

    suspend fun sign(payload: ByteArray): Signature

    suspend fun clientAttestationHeaders(server: String, challenge: String?, forceNew: Boolean): Map<String, String>

    /** Returns whether new evidence could get another answer than [token] did. */
    suspend fun discard(stale: Stale, token: String): Boolean

    suspend fun replaceToken(token: String, waits: Boolean)

    suspend fun forget()

    suspend fun diagnosticReport(): String
}

internal class StubSource(private val failure: String?) : EvidenceSource {
    override fun forAccount(name: String): EvidenceSource = this

    override fun start() = Unit

    override fun setSignal(name: String, isPresent: Boolean) = Unit

    override fun cachedToken(): String? = null

    override suspend fun token(): Token = unlessFailing(Token(VALUE, Duration.ofHours(1), isWeaker = false))

    override suspend fun headers(target: Target, level: Level): Map<String, String> {
        val signed = mapOf(Level.PROOF to Header.PROOF, Level.ASSERTION to Header.ASSERTION)[level]
        return unlessFailing(listOfNotNull(Header.TOKEN, signed).associateWith { VALUE })
    }

    override suspend fun sign(payload: ByteArray): Signature = unlessFailing(Signature(ByteArray(64), ByteArray(65)))

    override suspend fun clientAttestationHeaders(server: String, challenge: String?, forceNew: Boolean) =
        unlessFailing(mapOf(Header.CLIENT_ATTESTATION to VALUE, Header.CLIENT_ATTESTATION_PROOF to VALUE))

    override suspend fun discard(stale: Stale, token: String): Boolean = false

    override suspend fun replaceToken(token: String, waits: Boolean) = Unit

    override suspend fun forget() = Unit

    override suspend fun diagnosticReport(): String = "This is Hallmark's stub."

    private fun <Value> unlessFailing(value: Value): Value =
        if (failure == null) value else throw HallmarkException(failure, Stage.REQUEST, "The stub was told to fail.")
}

private const val VALUE = "stub"
