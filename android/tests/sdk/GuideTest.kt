package hallmark.android

import guide.Answer
import guide.adopt
import guide.attest
import guide.failing
import guide.get
import guide.options
import guide.signForUser
import guide.signed
import guide.working
import hallmark.testing.FakeApplication
import hallmark.testing.claims
import hallmark.testing.temporaryFolder
import okhttp3.Request
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** The build takes the package `guide` from the Kotlin examples in docs/guides/android.md and wallet.md. */
internal class GuideTest : SdkTest() {
    @Test
    fun theExamplesDoWhatTheySay() {
        assertEquals(1, adopt(FakeApplication(temporaryFolder()), service.url).networkInterceptors().size)
        assertEquals(Level.ASSERTION, signed(Request.Builder().url(API).build()).tag(Level::class.java))

        val lines = mutableListOf<String>()
        install.options.onEvent = options { lines += it }.onEvent
        val verdicts = mutableListOf<String>()
        val refusal = mapOf("Hallmark-Error" to "token_expired", "Hallmark-Action" to "renew")
        time.run {
            get(API, install.hallmark) { _, headers ->
                verdicts += verdict(Level.PROOF, headers)
                Answer(403, refusal::get)
            }
        }
        assertEquals(listOf("valid", "valid"), verdicts)
        assertTrue(lines.any { it.startsWith("register: succeeded.") })
        assertEquals(64, time.run { signForUser(install.hallmark, "user", "nonce") }.size)
        assertEquals("stub", working.tokenAsync().get().value)
        assertEquals(listOf("unsupported"), failing.headersAsync("GET", API, Level.TOKEN, null).get().values.toList())
    }

    @Test
    fun theWalletExampleAddsBothHeaders() {
        val request = Request.Builder().url("https://issuer.example.com/token")
        time.run { attest(request, "https://issuer.example.com", "a-challenge", install.hallmark) }
        val headers = request.build().headers()
        assertEquals(setOf("OAuth-Client-Attestation", "OAuth-Client-Attestation-PoP"), headers.names())
        assertEquals("a-challenge", claims(headers.get("OAuth-Client-Attestation-PoP")!!).getString("challenge"))
    }
}
