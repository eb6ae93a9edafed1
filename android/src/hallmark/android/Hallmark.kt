package hallmark.android

import android.content.Context
import hallmark.android.internal.Client
import hallmark.android.internal.platform.AndroidPlatform
import hallmark.android.internal.requests.ProtectedHosts
import hallmark.android.internal.requests.RequestEvidence
import hallmark.android.internal.requests.RequestUrl
import hallmark.android.internal.requests.StubSource
import java.util.concurrent.CompletableFuture
import java.util.function.Function

/**
 * Enrols the app's attested key, keeps a token fresh, and gives requests their evidence.
 *
 * Make one in `Application.onCreate`, and keep it. Every method is safe on any thread, and none blocks. Each suspending
 * method has a twin for Java, whose name ends in `Async`. They fail with [HallmarkException].
 */
public class Hallmark internal constructor(private val requests: RequestEvidence) {
    /**
     * @param service the service's URL, exactly as its `url` setting has it.
     * @param protecting the only hosts that get evidence. `*.example.com` covers subdomains.
     * @throws IllegalArgumentException if the URL or a host has the wrong form.
     */
    @JvmOverloads
    public constructor(context: Context, service: String, protecting: List<String>, options: Options = Options()) :
        this(Client(service, options, AndroidPlatform(context)).requests(protecting))

    private val source get() = requests.source

    /** The same app with a key of this account's own. The name may have up to 256 bytes, and no control characters. */
    public fun account(name: String): Hallmark = Hallmark(requests.forAccount(name))

    /** Renews the token before it expires, while the app is in the foreground. */
    public fun start(): Unit = source.start()

    /** Returns a token, and enrols or renews first if need be. */
    public suspend fun token(): Token = source.token()

    /** Whether requests to this URL get evidence. */
    public fun protects(url: String): Boolean = requests.hosts.contains(RequestUrl.parse(url))

    /**
     * Returns the headers for one request. They are empty unless its host is protected. If there is no evidence within
     * [Options.patience], they are only `Hallmark-Unavailable`.
     *
     * @param bodySha256 the hash of the bytes that will be sent, or null for no body. [Level.TOKEN] ignores it.
     */
    public suspend fun headers(
        method: String,
        url: String,
        level: Level = Level.TOKEN,
        bodySha256: ByteArray? = null,
    ): Map<String, String> = requests.headers(method, url, level, bodySha256)

    /**
     * Acts on the response to a request that was not redirected. Returns true if the request did not run, and is worth
     * sending once more with new [headers].
     *
     * @param header gives the value of one of the response's headers, or null.
     */
    public suspend fun handle(status: Int, sentWith: Map<String, String>, header: Function<String, String?>): Boolean =
        requests.mayResend(status, sentWith, header::apply)

    /**
     * Signs with the key in the token's `cnf`. Start the payload with a label of your own.
     *
     * @throws IllegalArgumentException if the payload would pass for one of Hallmark's own messages.
     */
    public suspend fun sign(payload: ByteArray): Signature = source.sign(payload)

    /**
     * Returns the headers `OAuth-Client-Attestation` and `OAuth-Client-Attestation-PoP`, for one request to an OAuth
     * server. The app needs the setting `oauth_client_id`.
     *
     * Each server gets a key of its own, so that no two can link the user. The key outlives the instance, because
     * refresh tokens are bound to it. An account keeps the 100 keys that were attested most recently.
     *
     * @param server the server's issuer URL, of up to 2048 bytes. Another spelling gets another key.
     * @param challenge the server's challenge, of up to 2048 bytes, if it gave one.
     * @param forceNew gets a new client attestation, for a server that answered `use_fresh_attestation`.
     */
    public suspend fun clientAttestationHeaders(
        server: String,
        challenge: String? = null,
        forceNew: Boolean = false,
    ): Map<String, String> = requests.clientAttestationHeaders(server, challenge, forceNew)

    /** Adds or removes a sign of tampering, which each renewal reports. All accounts share these. */
    public fun setSignal(name: String, isPresent: Boolean): Unit = source.setSignal(name, isPresent)

    /** Deletes this account's keys and token. Call it when the account is removed, and not at sign-out. */
    public suspend fun forget(): Unit = source.forget()

    /** Describes the state and the latest events, for a support ticket. It holds no token, account or secret. */
    public suspend fun diagnosticReport(): String = source.diagnosticReport()

    /** See [token]. */
    public fun tokenAsync(): CompletableFuture<Token> = Futures.token(this)

    /** See [headers]. */
    public fun headersAsync(
        method: String,
        url: String,
        level: Level,
        bodySha256: ByteArray?,
    ): CompletableFuture<Map<String, String>> = Futures.headers(this, method, url, level, bodySha256)

    /** See [handle]. */
    public fun handleAsync(
        status: Int,
        sentWith: Map<String, String>,
        header: Function<String, String?>,
    ): CompletableFuture<Boolean> = Futures.handle(this, status, sentWith, header)

    /** See [sign]. */
    public fun signAsync(payload: ByteArray): CompletableFuture<Signature> = Futures.sign(this, payload)

    /** See [clientAttestationHeaders]. */
    public fun clientAttestationHeadersAsync(
        server: String,
        challenge: String?,
        forceNew: Boolean,
    ): CompletableFuture<Map<String, String>> = Futures.clientAttestationHeaders(this, server, challenge, forceNew)

    /** See [forget]. */
    public fun forgetAsync(): CompletableFuture<*> = Futures.forget(this)

    /** See [diagnosticReport]. */
    public fun diagnosticReportAsync(): CompletableFuture<String> = Futures.diagnosticReport(this)

    public companion object {
        /**
         * A stub for an app's tests and previews. It touches no Android class, key, file or service.
         *
         * @param failure the [HallmarkException.kind] to fail with, or null to give the token `stub`.
         */
        @JvmStatic
        @JvmOverloads
        public fun stub(protecting: List<String>, failure: String? = null): Hallmark =
            Hallmark(RequestEvidence(StubSource(failure), ProtectedHosts(protecting, true), Options()))

        /**
         * Returns the form of a URL that proxies pass on unchanged, so that its signature still matches. It removes
         * empty, `.` and `..` segments from the path, and escapes `;` and `'` in the query.
         */
        @JvmStatic
        public fun canonicalUrl(url: String): String = RequestUrl.parse(url)?.canonical() ?: url
    }
}
